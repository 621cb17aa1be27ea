"""Builds a task's banks of cases, and checks stored ones against the rules as they are now."""

import math
from functools import partial

from supplymind.harness.core.driver import compute_anchors
from supplymind.harness.core.grading import ROUNDING
from supplymind.harness.core.pools import Bank, uncurated_seed
from supplymind.harness.core.tasks import Task
from supplymind.harness.display.progress import ProgressBar
from supplymind.harness.errors import UsageError
from supplymind.harness.workers import InProcess, Processes

BANKED_POOLS = ("eval", "test")
CANDIDATES_PER_CASE = 20  # curation that needs more is given up


def build_bank(task: Task, workers: Processes | InProcess, progress: bool = False) -> tuple[Bank, int]:
    """Each pool's first candidates that curation keeps, and how many candidates were played."""
    sizes = task.environment.bank_sizes(task.scenario)
    anchors_of = partial(compute_anchors, Task(task.scenario))
    bank = Bank(scenario_fingerprint=task.scenario.fingerprint(), pools={})
    played = 0
    with ProgressBar(task.name if progress else None, sum(sizes)) as bar:
        for pool, size in zip(BANKED_POOLS, sizes, strict=True):
            if size == 0:  # the pool stays endless and uncurated, as `train` is
                continue
            kept = bank.pools[pool] = []
            tried = 0
            while len(kept) < size:
                # No more at a time than are missing, so none is played in vain.
                seeds = [uncurated_seed(pool, tried + offset) for offset in range(size - len(kept))]
                for seed, anchors in zip(seeds, workers.map(anchors_of, seeds), strict=True):
                    tried += 1
                    if not all(map(math.isfinite, anchors)):
                        raise UsageError(
                            f"{task.name}: case {seed} has anchors that are not finite: {anchors}"
                        )
                    if task.is_fixed_puzzle or task.environment.keeps_case(anchors):
                        kept.append((seed, float(anchors.baseline), float(anchors.reference)))
                        bar.advance()
                    elif tried >= CANDIDATES_PER_CASE * (len(kept) + 2):
                        raise UsageError(
                            f"{task.name}: curation kept only {len(kept)} of the first {tried} {pool} "
                            f"candidates (the last had baseline {anchors.baseline:g} and reference "
                            f"{anchors.reference:g}). Give the scenario more headroom or loosen keeps_case"
                        )
            played += tried
    return bank, played


def check_bank(task: Task, sample: int, workers: Processes | InProcess, progress: bool = False) -> list[str]:
    """Plays up to `sample` evenly spread cases of each pool again. Returns a line for each fault."""
    if task.bank is None:
        return ["no bank matches the scenario"]
    faults = []
    chosen = []
    for pool, size in zip(BANKED_POOLS, task.environment.bank_sizes(task.scenario), strict=True):
        stored = len(task.bank.pools.get(pool, []))
        if stored != size:
            faults.append(f"the {pool} pool has {stored} cases, not {size}")
        count = min(sample, stored)
        chosen += [(pool, index * stored // count) for index in range(count)]
    cases = [task.bank.case(pool, seed) for pool, seed in chosen]
    recomputed = workers.map(partial(compute_anchors, Task(task.scenario)), [case.seed for case in cases])
    with ProgressBar(task.name if progress else None, len(cases)) as bar:
        for (pool, seed), case, anchors in zip(chosen, cases, recomputed, strict=True):
            pairs = zip(case.anchors or (), anchors, strict=True)
            if not all(math.isclose(old, new, rel_tol=ROUNDING, abs_tol=ROUNDING) for old, new in pairs):
                faults.append(f"{pool} seed {seed}: stored {case.anchors}, but now {anchors}")
            bar.advance()
    return faults
