import gc
import os
from types import SimpleNamespace

import pytest

# Compiled code checks no bounds by itself. Numba reads this when first imported, here and in subprocesses.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
# The workers fill the cores already, and idle BLAS threads spin in every process that they start.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# With the default, searching the compiler's and the tests' objects for cycles takes a tenth of the time.
gc.set_threshold(50_000)

# One worker compiles the engine while the others play what needs none. Then the long files, so that all
# workers end together.
FIRST = (
    "tests/supplymind/compiled/test_builds.py",
    "tests/harness/evaluation/",
    "tests/harness/test_workers.py",
    "tests/fleetmind/",
    "tests/caravan/",
    "tests/supplymind/history/",
    "tests/harness/",
    "tests/supplymind/game/",
    "tests/test_conformance.py",
    "tests/test_docs.py",
)
FIRST_IN_INTEGRATION = (
    "tests/harness/serving/test_space.py",
    "tests/agents/llm/test_real_model.py",
    "tests/supplymind/audit/",
    "tests/test_notebooks.py",
    "tests/trainers/",
    "tests/agents/learning/",
    "tests/supplymind/",
)


def pytest_collection_modifyitems(items):
    def turn(item):
        first = FIRST_IN_INTEGRATION if item.get_closest_marker("integration") else FIRST
        return next((place for place, start in enumerate(first) if item.nodeid.startswith(start)), len(first))

    items.sort(key=turn)


@pytest.fixture
def command(capfd):
    """Runs `supplymind ...` in this process."""
    from supplymind.harness.commands import cli  # only now, so that Numba finds the variable set

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            cli.main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run


@pytest.fixture(autouse=True)
def registrations_end_with_the_test():
    from supplymind.harness.core import registry

    before = dict(registry._registered)
    yield
    if registry._registered != before:
        registry._registered = before
        registry.plugins.cache_clear()
