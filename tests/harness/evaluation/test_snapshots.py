import random
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from supplymind import evaluate
from supplymind.harness.errors import EvaluationWarning

pytestmark = pytest.mark.usefixtures("toy")

# Each stocks 1, 2 and 3 from its first state, and so earns 6 on the puzzle.
COUNTING_FILE = """
calls = 0
def count(_):
    global calls
    calls += 1
    return {"units": calls}

class Counter:
    calls = 0
    def __call__(self, _):
        self.calls += 1
        return {"units": self.calls}
counter = Counter()
"""
NOTEBOOK = """
import functools
from dataclasses import dataclass
from supplymind import evaluate

seen = []

@functools.cache
def slow_to_load():
    print("loading")
    return 0

@dataclass
class Mine:
    extra: int = 0
    def __call__(self, observation):
        seen.append(observation)
        return {"units": len(seen) + self.extra + slow_to_load()}

for workers in (2, 1):
    print(evaluate(Mine, "toy_puzzle", 5, workers=workers).summary.iloc[0].reward)
Mine()(None)
print(len(seen))
"""


class Counter:
    def __init__(self, seen):
        self.seen = seen

    def __call__(self, observation):
        self.seen.append(observation)
        return {"units": len(self.seen)}


def test_no_kind_of_state_makes_results_depend_on_the_workers():
    Path("counting.py").write_text(COUNTING_FILE)
    seen = []
    counting = [
        Counter(seen),
        Counter(seen).__call__,
        partial(Counter, seen),
        lambda observation: Counter(seen)(observation),
        "counting.py:count",
        "counting.py:counter",
    ]
    dice = {"dice": lambda _: {"units": random.randrange(3) + np.random.randint(3)}}
    policies = {f"counter {number}": policy for number, policy in enumerate(counting)} | dice
    before = random.getstate(), np.random.get_state()[1].tolist()
    here, apart = (evaluate(policies, "toy_puzzle", 6, workers=workers)._rows for workers in (1, 2))
    assert here == apart
    assert {row.reward for row in here[:-6]} == {6} and len({row.reward for row in here[-6:]}) > 1
    assert seen == [] and before == (random.getstate(), np.random.get_state()[1].tolist())


def test_a_class_from_a_notebook_works_keeps_its_cache_and_is_left_as_it_was():
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["6.0", "loading", "6.0", "1"], done.stderr
    assert done.stderr.count("loading") <= 2


def test_what_cannot_be_copied_runs_here_with_a_warning():
    policy = Counter([])
    policy.lock = threading.Lock()
    with pytest.warns(EvaluationWarning, match="Counter cannot be copied whole .*lock"):
        results = evaluate(policy, "toy_puzzle", 2, workers=2)
    assert list(results.episodes.reward) == [6, 6] and policy.seen == []
