"""A choice between two rules that is made when compiling, so that the one not chosen costs nothing."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from supplymind.compiled.blocks import Block

T = TypeVar("T")


def by_block(kind: type[Block], special: Callable[..., T], usual: Callable[..., T]) -> Callable[..., T]:
    """The rule that is `special` when its first argument is a block of that kind, and otherwise `usual`."""

    def chosen(block: Block, *arguments: Any) -> T:
        return (special if isinstance(block, kind) else usual)(block, *arguments)

    def type_of_chosen(typing: Any, block_type: Any) -> Any:
        return typing.resolve_value_type(special if issubclass(block_type.owner, kind) else usual)

    class Typer(AbstractTemplate):
        key = chosen

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return type_of_chosen(self.context, arguments[0]).get_call_type(self.context, arguments, keywords)

    infer_global(chosen, types.Function(Typer))

    @lower_builtin(chosen, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = type_of_chosen(context.typing_context, signature.args[0])
        function.get_call_type(context.typing_context, signature.args, {})
        return context.get_function(function, signature)(builder, arguments)

    return chosen
