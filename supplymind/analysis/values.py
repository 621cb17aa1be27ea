"""What each site is worth to the network, and whether a group would have done better alone."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from supplymind.analysis.reading import each_run, frame, stack
from supplymind.analysis.reruns import Outcome, Rerun
from supplymind.game.bound import hindsight_bound as hindsight_bound  # `analysis` offers it
from supplymind.harness.core.policies import PolicyLike
from supplymind.harness.core.pools import check_seed
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError, check_count
from supplymind.harness.workers import count_workers, start_workers

Group = frozenset[int]

EXACT_BY_DEFAULT, MOST_EXACT = 7, 16  # sites
MOST_SAMPLES = 10_000
ROUNDING = 1e-6
BATCHES_A_WORKER = 4
MOST_SHOWN = 40
SUBGROUP = "members size gain_alone share utility_alone utility_together"


@dataclass(frozen=True, eq=False)
class SiteValues:
    """`sites` has a row a site. `groups` has one for each subgroup that was played, by falling `excess`.

    A group is `better_alone` if it gains more welfare by itself than its members' values sum to, and
    `prefers_alone` if its members' own utilities would have been higher.
    """

    sites: pd.DataFrame
    groups: pd.DataFrame

    def __repr__(self) -> str:
        return f"{self._shown()}\n\n{self._verdict()}"

    def _repr_html_(self) -> str:
        return f"{self._shown().to_html(max_rows=MOST_SHOWN)}<p>{self._verdict()}</p>"

    def _shown(self) -> pd.DataFrame:
        shown = self.sites[["trace", "site", "personality", "value", "low", "high"]].round(2)
        if shown["trace"].nunique() == 1:
            shown = shown.drop(columns="trace")
        return shown.drop(columns=["low", "high"]) if self.sites["exact"].all() else shown

    def _verdict(self) -> str:
        better, prefers = (int(self.groups[column].sum()) for column in ("better_alone", "prefers_alone"))
        return (
            f"Of {len(self.groups):,} subgroups, {better:,} would have gained more welfare alone than their "
            f"members' values, and {prefers:,} would have had more utility. See .groups."
        )


def shapley(
    traces: Traces,
    *,
    policy: PolicyLike | None = None,
    exact: bool | None = None,
    samples: int = 30,
    seed: int = 0,
    workers: int | None = 1,
) -> SiteValues:
    """Shares out the welfare that trade gained, by playing each case again with only some sites trading.

    Args:
        traces: As for any table.
        policy: Makes the deals anew for each group. Without one, the group's recorded deals are repeated.
        exact: Whether to play every group. By default it does so for up to 7 sites.
        samples: Otherwise, how many random orders the sites join in. Each is also played backwards.
        seed: Draws those orders.
        workers: Processes to use; None is all cores.
    """
    samples, seed = check_count("samples", samples, MOST_SAMPLES), check_seed(seed)
    if samples < 2:
        raise UsageError("samples must be at least 2, or there is no interval")
    batches = BATCHES_A_WORKER * count_workers(workers)
    site_rows, group_rows = [], []
    with start_workers(workers) as pool:
        for run in each_run(traces, None):
            rerun, names = Rerun(run.trace, policy), list(run.personalities)
            orders = _orders(len(names), exact, samples, seed)
            groups = list(dict.fromkeys(_groups_to_play(len(names), orders)))
            shares = [groups[start::batches] for start in range(batches)]
            played = pool.map(partial(_play, rerun), shares)
            outcomes = {group: outcome for part in played for group, outcome in part.items()}
            gains = {group: outcomes[group].welfare - outcomes[frozenset()].welfare for group in groups}
            values, reaches = sampled_values(gains, orders) if orders else exact_values(gains, len(names))
            figures = {"value": values, "low": values - reaches, "high": values + reaches}
            gain = gains[frozenset(range(len(names)))]
            site_rows.append(run.labelled(run.sites.assign(**figures, gain=gain, exact=not orders)))
            group_rows.append(run.labelled(_subgroups(names, gains, outcomes, values)))
    return SiteValues(stack(site_rows), stack(group_rows))


def _play(rerun: Rerun, groups: list[Group]) -> dict[Group, Outcome]:
    return {group: rerun(group) for group in groups}


def _orders(sites: int, exact: bool | None, samples: int, seed: int) -> list[list[int]]:
    """Empty if every group is to be played."""
    if exact and sites > MOST_EXACT:
        raise UsageError(f"exact values are for up to {MOST_EXACT} sites, and this trace has {sites}")
    if exact or (exact is None and sites <= EXACT_BY_DEFAULT):
        return []
    rng = np.random.default_rng(seed)
    return [rng.permutation(sites).tolist() for _ in range(samples)]


def _groups_to_play(sites: int, orders: list[list[int]]) -> Iterator[Group]:
    for size in range(sites + 1) if not orders else (1,):
        yield from map(frozenset, combinations(range(sites), size))
    for order in orders:
        yield from (*_beginnings(order), *_beginnings(order[::-1]))


def _beginnings(order: list[int]) -> list[Group]:
    return [frozenset(order[:size]) for size in range(len(order) + 1)]


def exact_values(gains: Mapping[Group, float], sites: int) -> tuple[Any, Any]:
    values = np.zeros(sites)
    for group, gain in gains.items():
        for site in group:
            values[site] += (gain - gains[group - {site}]) / (sites * math.comb(sites - 1, len(group) - 1))
    return values, np.zeros(sites)


def sampled_values(gains: Mapping[Group, float], orders: list[list[int]]) -> tuple[Any, Any]:
    """The values, and how far their 95% intervals reach. An order and its reverse are one sample."""
    added = np.zeros((len(orders), len(orders[0])))
    for row, order in zip(added, orders, strict=True):
        for way in (order, order[::-1]):
            row[way] += [(gains[after] - gains[before]) / 2 for before, after in pairwise(_beginnings(way))]
    error = added.std(axis=0, ddof=1) / math.sqrt(len(orders))
    return added.mean(axis=0), stdtrit(len(orders) - 1, 0.975) * error


def _subgroups(
    names: list[str], gains: Mapping[Group, float], outcomes: Mapping[Group, Outcome], values: Any
) -> pd.DataFrame:
    everyone, found = frozenset(range(len(names))), []
    for group in (group for group in gains if group and group != everyone):
        members = sorted(group)
        utilities = (sum(outcomes[each].utilities[site] for site in members) for each in (group, everyone))
        named = tuple(names[site] for site in members)
        found.append((named, len(members), gains[group], values[members].sum(), *utilities))
    rows = frame(found, SUBGROUP)
    rows.insert(4, "excess", rows["gain_alone"] - rows["share"])
    rows.insert(5, "better_alone", rows["excess"] > ROUNDING)
    rows["prefers_alone"] = rows["utility_alone"] > rows["utility_together"] + ROUNDING
    return rows.sort_values("excess", ascending=False, kind="stable")
