"""What a run of language models will cost, and a limit on what it may."""

import math
import numbers
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from supplymind.harness.core import pools
from supplymind.harness.core.lineups import Partners
from supplymind.harness.core.policies import unwrapped, waits_on_network
from supplymind.harness.core.tasks import Tasks
from supplymind.harness.errors import UsageError, brief, check_count
from supplymind.harness.evaluation import tables
from supplymind.harness.evaluation.jobs import Job, JobKey, Outcome
from supplymind.harness.evaluation.plan import MOST_EPISODES, Plan, Policies

SAMPLED_EPISODES = 3
COUNTS = ("requests", "prompt_tokens", "completion_tokens")
ASSUMPTIONS = (
    "No model was called. This assumes answers like the baseline's with short notes, every turn of the talks"
    " taken, and no retries.\nReasoning tokens come on top, and cached tokens cost less."
)


def estimate(
    policy: Policies,
    task: Tasks,
    episodes: int,
    pool: str,
    seed: int,
    partners: Partners | None,
    seat: str | None,
) -> list[dict[str, Any]]:
    """A row for each task and policy, from a few episodes in which stand-ins play for the models."""
    sampled = min(check_count("episodes", episodes, MOST_EPISODES), SAMPLED_EPISODES)
    pool = "train" if pool == pools.FRESH else pool  # whose cases are alike, and need no screening
    plan = Plan(policy, task, sampled, pool=pool, seed=seed, partners=partners, seat=seat)
    usages: defaultdict[tuple[str, str], list[Mapping[str, float]]] = defaultdict(list)
    for job in filter(_is_paid, plan.jobs()):
        usages[job.key[:2]].append(_dry_run(job))
    if not usages:
        raise UsageError("there is nothing to estimate: no policy or partner is a language model")
    rows = []
    for (label, name), each in usages.items():
        means = {figure: sum(_total(one, figure) for one in each) / len(each) for figure in (*COUNTS, "cost")}
        counts = {figure: round(episodes * means[figure]) for figure in COUNTS}
        cost = None if any(_lacks_cost(usage) for usage in each) else episodes * means["cost"]
        rows.append({"task": label, "policy": name, "episodes": episodes, **counts, "cost": cost})
    return rows


def estimate_as_text(rows: list[dict[str, Any]]) -> str:
    costs = [row["cost"] for row in rows]
    total = {figure: sum(row[figure] for row in rows) for figure in ("episodes", *COUNTS)}
    total |= {"policy": "total", "task": "", "cost": None if None in costs else sum(costs)}
    table = [["policy", "task", "episodes", *COUNTS, "cost"]]
    for row in [*rows, total] if len(rows) > 1 else rows:
        counts = (f"{row[figure]:,}" for figure in ("episodes", *COUNTS))
        table.append([row["policy"], row["task"], *counts, tables.figure(row["cost"])])
    advice = "\nFor a cost, give each model its input_price and output_price." if None in costs else ""
    return tables.as_text([table, ASSUMPTIONS + advice])


def _dry_run(job: Job) -> dict[str, float]:
    if job.lineup:
        partners = {
            seat: partner._replace(fresh=partial(_stand_in, partner.fresh(), partner.label))
            for seat, partner in job.lineup.partners.items()
        }
        job = replace(job, lineup=replace(job.lineup, partners=partners))
    return job.episode().play(_stand_in(job.player.fresh(), job.player.label)).driver.usage_of_all()


def _stand_in(policy: Any, label: str) -> Any:
    if make := getattr(unwrapped(policy), "stand_in", None):
        return make(policy)
    if waits_on_network(policy):
        raise UsageError(f"{label} cannot be estimated without calling it")
    return policy


class Budget:
    """Hands out a run's jobs for as long as its limit covers them. One that has begun is never lost."""

    def __init__(self, limit: Any, plan: Plan) -> None:
        if isinstance(limit, bool) or not isinstance(limit, numbers.Real) or not 0 <= float(limit) < math.inf:
            raise UsageError(f"max_cost must be a number from 0 up, not {brief(limit)}")
        if not any(map(_is_paid, plan.jobs())):
            raise UsageError("max_cost limits what language models cost, and no policy or partner is one")
        for name, settings in plan.settings.get("models", {}).items():
            if settings.get("input_price", 0) is None:
                raise UsageError(f"max_cost needs the input_price and output_price of {name}")
        self.limit, self.spent = float(limit), 0.0
        self._dearest: dict[tuple[str, str], float] = {}  # episode, by task and policy
        self._uncounted: str | None = None  # a policy whose episode had no cost

    def record(self, key: JobKey, outcome: Outcome) -> None:
        cost = _total(outcome.usage, "cost")
        self.spent += cost
        if not outcome.error:  # a failed one ended early
            self._dearest[key[:2]] = max(cost, self._dearest.get(key[:2], 0.0))
            if _lacks_cost(outcome.usage):
                self._uncounted = key[1]

    def batches(self, jobs: list[Job], stored: Mapping[JobKey, Outcome], at_once: int) -> Iterator[list[Job]]:
        """Each is to be played and recorded before the next is asked for. The free jobs come last."""
        for key, outcome in stored.items():
            self.record(key, outcome)
        paid, free = [job for job in jobs if _is_paid(job)], [job for job in jobs if not _is_paid(job)]
        while batch := self._affordable(paid[:at_once]):
            yield batch
            del paid[: len(batch)]
        yield free

    def _affordable(self, jobs: list[Job]) -> list[Job]:
        """An episode is taken to cost what the dearest of its kind did. The first of a kind plays alone."""
        batch: list[Job] = []
        left = self.limit - self.spent
        if left <= 0 or self._uncounted:
            return batch
        for job in jobs:
            if job.key[:2] not in self._dearest:
                return batch or [job]
            left -= self._dearest[job.key[:2]]
            if left < -1e-9 * self.limit:
                break
            batch.append(job)
        return batch

    def why_stopped(self) -> str:
        if self._uncounted:
            return f"Stopped, since {self._uncounted} reports no tokens, and max_cost cannot be kept."
        return f"Stopped at a cost of {self.spent:.4g}, as max_cost ({self.limit:g}) covers no more."


def _is_paid(job: Job) -> bool:
    """Whether a player of its episode waits on a network, as a model does."""
    if job.player.concurrent or not job.player.obstacle:
        return job.player.concurrent
    partners = job.lineup.partners.values() if job.lineup else []
    copiers = [job.player.fresh, *(partner.fresh for partner in partners)]
    return any(waits_on_network(fresh()) for fresh in copiers)


def _total(usage: Mapping[str, float], figure: str) -> float:
    """Of all seats. A partner's figures are named SEAT/NAME."""
    return sum(count for name, count in usage.items() if name.rpartition("/")[2] == figure)


def _lacks_cost(usage: Mapping[str, float]) -> bool:
    """Whether a seat's model made decisions that have no cost."""
    asked = (name for name, count in usage.items() if count and name.rpartition("/")[2] == "decisions")
    return any(name.removesuffix("decisions") + "cost" not in usage for name in asked)
