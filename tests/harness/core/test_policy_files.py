"""On the toy puzzle, stocking n units on each of its 3 days earns 3 n, for n up to 4."""

import importlib
import sys
from functools import partial
from pathlib import Path
from textwrap import dedent

import pytest

from supplymind import Episode, UsageError, evaluate
from supplymind.testing import assert_beats, check_policy

pytestmark = pytest.mark.usefixtures("toy")
evaluate = partial(evaluate, task="toy_puzzle", episodes=2, workers=1, progress=False)

ACT = "def act(_): return {'units': helper.UNITS}"
HERE = "import os, sys\nHERE = os.path.dirname(__file__)\n"
# The files of a policy, in which N stands for its units.
LAYOUTS = {
    "module": {"policy.py": f"import helper\n{ACT}", "helper.py": "UNITS = N"},
    "chain": {
        "policy.py": f"import helper\n{ACT}",
        "helper.py": "from more import *",
        "more.py": "UNITS = N",
    },
    "package": {
        "policy.py": f"import lib.deep as helper\n{ACT}",
        "lib/__init__.py": "",
        "lib/deep.py": "from . import values\nUNITS = values.UNITS",
        "lib/values.py": "UNITS = N",
    },
    "bare folder": {"policy.py": f"from bare import helper\n{ACT}", "bare/helper.py": "UNITS = N"},
    "late": {
        "policy.py": "def act(_):\n import helper\n return {'units': helper.UNITS}",
        "helper.py": "UNITS = N",
    },
    "late, in threads": {
        "policy.py": "class act:\n waits_on_network = True\n def __call__(self, _):\n"
        "  from helper import UNITS\n  return {'units': UNITS}",
        "helper.py": "UNITS = N",
    },
    "importlib": {
        "policy.py": "import importlib\ndef act(_): return {'units': importlib.import_module('named').UNITS}",
        "named.py": "UNITS = N",
    },
    "pickle": {
        "policy.py": "import pickle, stored\n"
        "def act(_): return {'units': pickle.loads(b'cstored\\nModel\\n)R.').units}",
        "stored.py": "class Model: units = N",
    },
    "own path": {
        "policy.py": f"{HERE}sys.path.insert(0, HERE)\nimport helper\n{ACT}",
        "helper.py": "UNITS = N",
    },
    "other path": {
        "policy.py": f"{HERE}sys.path.append(HERE + '_lib')\nimport helper\n{ACT}",
        "../FOLDER_lib/helper.py": "UNITS = N",
    },
    "models": {
        "policy.py": "from helper import settings\ndef act(_): return {'units': settings().inner.units}",
        "helper.py": """
            from __future__ import annotations
            import dataclasses, enum, threading, pydantic
            LOCK = threading.Lock()
            class Mode(enum.Enum):
                ON = 1
            @dataclasses.dataclass
            class Inner:
                units: int = N
            class Settings(pydantic.BaseModel):
                inner: Inner
                mode: Mode = Mode.ON
            def settings():
                made = Settings(inner=Inner(), mode=1)
                assert made.mode is Mode.ON and isinstance(made.inner, Inner)
                return made
            """,
    },
}
# Each stocks 1, 2 and 3 from its first state, and so earns 6.
STATEFUL = {
    "a helper's variable": "import tally\ndef act(_):\n tally.calls += 1\n return {'units': tally.read()}",
    "a late helper's": "def act(_):\n import tally\n tally.calls += 1\n return {'units': tally.read()}",
    "a closure": "def make(seen):\n return lambda o: seen.append(o) or {'units': len(seen)}\nact = make([])",
    "a default": "def act(o, seen=[]):\n seen.append(o)\n return {'units': len(seen)}",
    "a library's object": "import itertools\nn = itertools.count(1)\ndef act(_): return {'units': next(n)}",
    "a class's": "class act:\n calls = 0\n def __call__(self, _):\n"
    "  type(self).calls += 1\n  return {'units': self.calls}",
}


def write(folder, files, units=0):
    for name, text in files.items():
        path = Path(folder, name.replace("FOLDER", folder)).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).replace("= N", f"= {units}"))
    return f"{folder}/policy.py:act"


@pytest.fixture(autouse=True)
def ordinary_imports_are_forgotten():
    yield
    for name in ("helper", "tally", "policy", "named", "stored"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_policy_plays_its_own_helper_and_an_edit_is_noticed(layout):
    policies = [write("v1", LAYOUTS[layout], 1), write("v2", LAYOUTS[layout], 2)]
    assert list(evaluate(policies, out="run").episodes.reward) == [3, 3, 6, 6]
    assert [Episode("toy_puzzle").play(policy).result for policy in policies] == [3, 6]
    write("v1", LAYOUTS[layout], 4)
    with pytest.raises(UsageError, match=r"the policy v1/policy\.py:act on toy has changed"):
        evaluate(policies, out="run")
    assert list(evaluate(policies).summary.reward) == [12, 6]


def test_so_it_does_in_workers_and_assertions():
    policies = {
        f"{layout} {units}": write(f"v{number}_{units}", files, units)
        for number, (layout, files) in enumerate(LAYOUTS.items())
        for units in (1, 2)
    }
    assert list(evaluate(policies, workers=2).summary.reward) == [3, 6] * len(LAYOUTS)
    assert assert_beats(policies["late 2"], policies["late 1"], "toy_puzzle", 2, workers=1).mean == 0.5
    check_policy(policies["late 2"], "toy_puzzle", 1)


def test_a_helper_is_neither_taken_from_the_caller_nor_left_to_others(monkeypatch):
    Path("helper.py").write_text("UNITS = 4")
    monkeypatch.syspath_prepend(Path.cwd())
    mine = importlib.import_module("helper")
    assert Episode("toy_puzzle").play(write("v1", LAYOUTS["module"], 1)).result == 3
    assert importlib.import_module("helper") is mine
    write("v2", LAYOUTS["chain"], 2)
    Episode("toy_puzzle").play("v2/policy.py:act")
    with pytest.raises(UsageError, match="No module named 'more'"):
        Episode("toy_puzzle").play(write("v3", {"policy.py": "import more"}))


@pytest.mark.parametrize("kind", STATEFUL)
def test_no_state_outlives_an_episode(kind, monkeypatch):
    write(".", {"policy.py": STATEFUL[kind], "tally.py": "calls = 0\ndef read(): return calls"})
    policies = ["policy.py:act", "policy:act"]
    assert [Episode("toy_puzzle").play(policy).result for policy in policies * 2] == [6] * 4
    if kind != "a late helper's":
        monkeypatch.syspath_prepend(Path.cwd())
        policies.append(importlib.import_module("policy").act)
    assert set(evaluate(policies).episodes.reward) == {6}


def test_a_file_runs_once_and_so_does_a_cached_function(capsys):
    loader = "import functools\n@functools.cache\ndef load():\n print('loads')\n return 1"
    act = "from numpy.random import rand\nimport typing\nT = typing.TypeVar('T')\nprint('runs')\n"
    act += "def act(_):\n from helper import load\n return {'units': load()}"
    evaluate(write("v1", {"policy.py": act, "helper.py": loader}))
    assert capsys.readouterr().out.split() == ["runs", "loads"]


def test_the_global_generator_is_seeded_however_it_is_imported():
    forms = [
        "import random as r\nd = lambda: r.randrange(5)",
        "from random import randrange\nd = lambda: randrange(5)",
    ]
    act = "\ndef act(_): return {'units': d()}"
    policies = [write(f"v{number}", {"policy.py": form + act}) for number, form in enumerate(forms)]
    rewards = list(evaluate(policies, episodes=4).episodes.reward)
    assert rewards[:4] == rewards[4:] and len(set(rewards)) > 1


def test_an_edit_to_the_helper_of_an_imported_function_is_noticed(monkeypatch):
    write(".", LAYOUTS["module"], 1)
    monkeypatch.syspath_prepend(Path.cwd())
    act = importlib.import_module("policy").act
    evaluate(act, out="run")
    Path("helper.py").write_text("UNITS = 22")
    with pytest.raises(UsageError, match="has changed"):
        evaluate(act, out="run")
