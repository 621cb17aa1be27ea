import os
import subprocess
import sys

import pytest

from supplymind.harness.core.fingerprint import fingerprint

CELL = """
import functools, random, threading
import numpy as np

LIMIT = 3
NAMES = {"north", "south", "east"}

@functools.cache
def helper():
    return 10

class Mine:
    def __init__(self, rate):
        self.rate, self.weights = rate, np.full(3, 20)
        self.lock, self.rng = threading.Lock(), random.Random(30)
        self.itself = self
    @staticmethod
    def bonus():
        return 40
    def __call__(self, observation, default=50):
        return [LIMIT + helper() for name in NAMES if name in {"north", "west"}]

policy = functools.partial(Mine(0.5), default=60)
"""


def of_cell(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return fingerprint(namespace["policy"])


@pytest.mark.parametrize("edited", ["= 3", "10", "20", "30", "40", "50", "60", "0.5", "east", "west"])
def test_any_edit_to_code_options_or_state_shows(edited):
    assert of_cell(CELL) == of_cell("\n# a comment" + CELL) != of_cell(CELL.replace(edited, edited + "1"))


def test_another_process_agrees():
    script = f"{CELL}\nfrom {fingerprint.__module__} import fingerprint\nprint(fingerprint(policy))"
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    assert subprocess.check_output(
        [sys.executable, "-c", script], text=True, env=environment
    ).strip() == of_cell(CELL)
