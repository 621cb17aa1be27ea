import os
from types import SimpleNamespace

import pytest

# Compiled code checks no bounds by itself. Numba reads this when first imported, here and in subprocesses.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")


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
