from importlib import import_module

import pytest


@pytest.mark.parametrize("package", ["supplymind", "supplymind.harness"])
def test_every_public_name_loads_and_no_other(package):
    module = import_module(package)
    assert all(hasattr(module, name) for name in module.__all__)
    assert {name for names in module._HOMES.values() for name in names} <= set(module.__all__)
    assert not hasattr(module, "nothing")
