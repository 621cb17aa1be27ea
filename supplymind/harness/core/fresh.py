"""The pool `fresh`: cases that come from a secret, so that nobody has seen them before."""

import secrets

from supplymind.harness.core.driver import compute_anchors
from supplymind.harness.core.pools import FRESH, Case, keyed_seed
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import UsageError

MOST_CANDIDATES = 100


def secret_for(given: str | None = None) -> str:
    """A new one, unless one is given to meet its cases again. SUPPLYMIND_KEY never serves as one."""
    if not isinstance(given, str | None):
        raise UsageError("key must be text")
    return given or secrets.token_hex(16)


def candidates(task: Task, seed: int, secret: str) -> list[int]:
    """The case is the first of these that is kept, or else the last."""
    if task.is_fixed_puzzle:
        raise UsageError(f"{task.name} has one case whatever the seed, so it has no {FRESH} pool")
    count = MOST_CANDIDATES if task.bank else 1
    name = task.scenario.cases_of or task.name
    drawn = (keyed_seed(secret, f"{FRESH}:{name}:{number}", seed) for number in range(count))
    return [task.placed(each, "test", turn=each) for each in drawn]  # a history's latest stretch


def fresh_case(task: Task, seed: int, secret: str) -> Case:
    """A task with a bank keeps cases by the bank's rule, so its scores here compare with those on `test`."""
    *earlier, last = candidates(task, seed, secret)
    for case_seed in earlier:
        anchors = compute_anchors(task, case_seed)
        if task.environment.keeps_case(anchors):
            return Case(case_seed, anchors)
    return Case(last)


def find_case(task: Task, seed: int, pool: str, key: str | None = None) -> tuple[Case, str | None]:
    """The case in any pool, and its secret if it is a fresh one."""
    if pool != FRESH:
        return task.case(seed, pool, key), None
    secret = secret_for(key)
    return fresh_case(task, seed, secret), secret
