"""Turns a rule into Python that gives the very same numbers as its machine code, with no wait.

`row["units"]` becomes `row.units` on the views of `views.py`, globals are frozen as Numba freezes them, and
the few operations that Python rounds differently are replaced. Line numbers stay, for debuggers.
"""

import ast
import ctypes
import math
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from functools import cache
from itertools import count
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from supplymind.compiled import blocks, views
from supplymind.compiled.linking import SOURCES

# Rules call `loops.count()` before each loop. Whoever runs them can make it raise, to end a long call.
loops = SimpleNamespace(count=int)


def _power(base: Any, exponent: Any) -> Any:
    """Numba raises to a whole power by squaring."""
    if isinstance(exponent, float):
        return math.pow(base, exponent)
    if exponent == 2:  # by far the commonest
        return base * base
    if exponent < 0:
        return 1 / _power(base, -exponent)
    result = 1.0 if isinstance(base, float) else 1
    while exponent:
        if exponent & 1:
            result *= base
        base, exponent = base * base, exponent >> 1
    return result


class _Zero(float):
    """A divisor that gives an infinity or NaN, as in machine code."""

    def __rtruediv__(self, dividend: float) -> float:
        return float(np.divide(float(dividend), float(self)))


_STAND_INS: dict[Any, Callable[..., Any]] = {
    blocks.nth: lambda block, index: views.view_of(blocks.nth(block, index)),
    blocks.seen_as: views.block_view,
    blocks.numbers: lambda row: np.frombuffer(row, np.float64).data,
    blocks.copy_run: lambda source, target: np.copyto(views.array_of(target), views.array_of(source)),
    math.hypot: lambda x, y: float(np.hypot(x, y)),  # C's, as in compiled code. Python has its own.
    np.float32: lambda value: ctypes.c_float(value).value,
    np.float64: float,
    np.int64: lambda value: (int(value) + 2**63) % 2**64 - 2**63,
    np.uint64: lambda value: int(value) % 2**64,
    np.rint: lambda value: math.copysign(round(value), value),
}
# These take less than half the time of the built-in ones.
_OF_TWO = {"min": lambda a, b: b if b < a else a, "max": lambda a, b: b if b > a else a}
_globals: dict[str, Any] = {}  # of all translated rules
_numbering = count()


@cache
def translated(function: FunctionType) -> Callable[..., Any]:
    """Takes its arguments as `views.view_of` gives them."""
    code = function.__code__
    definition = _definitions("".join(SOURCES[function]))[code.co_firstlineno]
    definition.decorator_list, definition.returns = [], None
    for argument in definition.args.args:
        argument.annotation = None
    module = ast.Module([_Translator(function).visit(definition)], [])
    defined: dict[str, Any] = {}
    exec(compile(module, code.co_filename, "exec"), _globals, defined)
    return defined[definition.name]


@cache
def _definitions(source: str) -> dict[int, ast.FunctionDef]:
    """By their first line."""
    functions = (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
    return {(node.decorator_list[0] if node.decorator_list else node).lineno: node for node in functions}


def _global_name(value: Any) -> str:
    name = f"global {next(_numbering)}"

    def translate_and_call(*arguments: Any) -> Any:  # so that a rule which is never reached costs nothing
        _globals[name] = translated(value)
        return _globals[name](*arguments)

    _globals[name] = translate_and_call if isinstance(value, FunctionType) and value in SOURCES else value
    return name


def _frozen(value: Any) -> Any:
    if isinstance(value, IntEnum):
        return int(value)
    if type(value) is tuple:
        return tuple(map(_frozen, value))
    if callable(value):
        value = getattr(value, "py_func", value)  # an entry that another calls
        return _STAND_INS.get(value, value)
    return views.view_of(value)


class _Translator(ast.NodeTransformer):
    def __init__(self, function: FunctionType) -> None:
        self._names = function.__globals__
        self._locals = {*function.__code__.co_varnames, *function.__code__.co_cellvars}

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._locals or node.id not in self._names:
            return node
        return _expression(_frozen(self._names[node.id]), node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        with suppress(LookupError):
            return _expression(_frozen(self._global(node)), node)
        self.generic_visit(node)
        if node.attr == "flat":
            return _call(views.flattened, node, node.value)
        if node.attr in ("size", "nbytes", "fill"):
            node.value = _call(views.array_of, node, node.value)
        return node

    def _global(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Name) and node.id not in self._locals:
            return self._names[node.id]
        if isinstance(node, ast.Attribute):
            owner = self._global(node.value)
            if isinstance(owner, ModuleType | type | IntEnum):
                return getattr(owner, node.attr)
        raise LookupError

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        key = node.slice
        if isinstance(key, ast.Constant) and isinstance(key.value, str):
            return ast.copy_location(ast.Attribute(node.value, key.value, node.ctx), node)
        parts = key.elts if isinstance(key, ast.Tuple) else [key]
        if any(isinstance(part, ast.Slice) for part in parts):
            node.value = _call(views.array_of, node, node.value)
            return _call(views.view_of, node, node) if isinstance(node.ctx, ast.Load) else node
        for part in parts[:-1]:  # a view takes one index at a time
            node.value = ast.copy_location(ast.Subscript(node.value, part, ast.Load()), node)
        node.slice = parts[-1]
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in _OF_TWO and len(node.args) == 2:
            return _call(_OF_TWO[node.func.id], node, *node.args)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if not isinstance(node.op, ast.Pow):
            self.generic_visit(node)
            node.right = _right_operand(node.op, node.right)
            return node
        if not any(isinstance(part, ast.Name) for part in ast.walk(node)):
            return node  # Python works it out before Numba sees it
        self.generic_visit(node)
        return _call(_power, node, node.left, node.right)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if isinstance(node.op, ast.Pow):
            raise TypeError("as Python, a rule cannot use **=")
        self.generic_visit(node)
        node.value = _right_operand(node.op, node.value)
        return node

    def visit_For(self, node: ast.stmt) -> list[ast.AST]:
        counter = ast.copy_location(ast.Attribute(_expression(loops, node), "count", ast.Load()), node)
        counting = ast.Expr(ast.copy_location(ast.Call(counter, [], []), node))
        return [ast.copy_location(counting, node), self.generic_visit(node)]

    visit_While = visit_For


def _right_operand(operator: ast.operator, operand: ast.expr) -> ast.expr:
    """A divisor becomes `(kept := divisor) or _Zero(kept)`, which costs far less than a call."""
    if not isinstance(operator, ast.Div):
        return operand
    kept = ast.NamedExpr(ast.Name("the divisor", ast.Store()), operand)
    zero = _call(_Zero, operand, ast.Name("the divisor", ast.Load()))
    return ast.fix_missing_locations(ast.copy_location(ast.BoolOp(ast.Or(), [kept, zero]), operand))


def _expression(value: Any, place: ast.AST) -> ast.expr:
    if isinstance(value, int | float | str):
        return ast.copy_location(ast.Constant(value), place)
    return ast.copy_location(ast.Name(_global_name(value), ast.Load()), place)


def _call(function: Callable[..., Any], place: ast.AST, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(_expression(function, place), list(arguments), []), place)
