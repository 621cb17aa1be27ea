"""Installs the toy environment as a third party would: a module, and entry points in a dist-info folder."""

import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from supplymind.harness.core import registry
from supplymind.harness.core.tasks import bank_path, builtin_task
from supplymind.harness.evaluation.banks import build_bank
from supplymind.harness.workers import InProcess

ENTRY_POINTS = """
[supplymind.environments]
toy = toy_market:ENVIRONMENT

[supplymind.policies]
toy.bold = toy_market:bold
toy.lost = toy_market_extras:lost

[supplymind.commands]
lost = toy_market_extras:lost
"""


def forget_plugins():
    sys.modules.pop("toy_market", None)
    registry.forget()
    builtin_task.cache_clear()


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """The only environment that this process sees, with its banks built. Subprocesses find it too."""
    site = shutil.copytree(Path(__file__).parent / "plugin", tmp_path / "site")
    info = site / "toy_market-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy-market\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.delenv("SUPPLYMIND_KEY", raising=False)
    monkeypatch.chdir(tmp_path)
    forget_plugins()
    environments = registry.plugins("environments")
    for name in set(environments) - {"toy"}:
        del environments[name]
    for name in registry.environment("toy").tasks:
        task = builtin_task(name)
        build_bank(task, InProcess())[0].save(bank_path(task.scenario))
    builtin_task.cache_clear()
    yield sys.modules["toy_market"]
    forget_plugins()


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)

    return wait
