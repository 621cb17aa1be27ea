"""Takes the choice between Python and machine code away from the entries."""

import sys
from functools import partial

from supplymind.compiled.functions import _Entry
from supplymind.compiled.switching import as_python, writable_arrays


def take_over(monkeypatch, run):
    """Every call of an entry that has been imported becomes `run(entry, *arguments)`."""
    for module in [module for name, module in sys.modules.items() if name.startswith("supplymind")]:
        for name, value in list(vars(module).items()):
            if type(value) is _Entry:
                monkeypatch.setattr(module, name, partial(run, value))


def in_python(entry, *arguments):
    return as_python(entry.py_func, arguments)


def in_machine_code(entry, *arguments):
    return entry.compile(tuple(map(entry.typeof_pyval, arguments)))(*arguments)


def in_both(entry, *arguments):
    """From the same memory, which they must leave the same to the last bit."""
    arrays = list(writable_arrays(arguments))
    before = [array.copy() for array in arrays]
    expected = in_python(entry, *arguments), [array.tobytes() for array in arrays]
    for array, copy in zip(arrays, before, strict=True):
        array[...] = copy
    result = in_machine_code(entry, *arguments)
    is_same = (result, [array.tobytes() for array in arrays]) == expected
    assert is_same, f"{entry.__module__}.{entry.__name__} gives other numbers as Python"
    return result
