"""Cartels, from what the orchestrator can see: no hidden part of a trace is read."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from supplymind.analysis.evidence import backing, prices
from supplymind.analysis.reading import Run, Span, coalition_of, frame, gather
from supplymind.analysis.undeclared import TIE, check_test
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError

MOST_GROUPS = 5000
COLUMNS = "members evidence clues strength weakest allied_share null_limit p_value significant"


def cartels(
    traces: Traces, *, rounds: Span = None, shuffles: int = 199, alpha: float = 0.02, seed: int = 0
) -> pd.DataFrame:
    """A row for the group that acts most like a cartel, and for any other that is significant beside it.

    There is none if the trace holds no evidence at all.

    The `evidence` is `backing`, where a member overstates its orders just when a fellow is short of that SKU,
    or `prices`, where it names lower ones for a fellow. `p_value` is the share of shuffles in which any group
    looks as strong on either. Only public events are used.
    """
    shuffles, alpha, seed = check_test(shuffles, alpha, seed)
    return gather(traces, rounds, lambda run: frame(_cartels(run, shuffles, alpha, seed), COLUMNS))


def _cartels(run: Run, shuffles: int, alpha: float, seed: int) -> Iterator[dict[str, Any]]:
    sites, rng = run.trace.header["public"]["sites"], np.random.default_rng(seed)
    groups = _groups(len(sites))
    if not (run.rounds and len(groups)):
        return
    observed = {"backing": list(backing(run, sites)), "prices": list(prices(run, sites))}
    scores = np.zeros((len(observed), *groups.shape))
    chance = np.zeros((shuffles, len(observed), len(groups)))
    for kind, by_site in enumerate(observed.values()):
        for site, own in enumerate(by_site):
            within = groups[:, site]
            fellows = groups[within] & (np.arange(len(sites)) != site)
            found = own.scores(fellows, shuffles, rng)
            scores[kind, within, site] = found[0]
            chance[:, kind, within] += found[1:]
    scale = np.sqrt(groups.sum(axis=1))
    strengths, null = scores.sum(axis=2) / scale, (chance / scale).max(axis=(1, 2))
    taken = np.zeros(len(sites), bool)
    while (free := strengths * ~groups[:, taken].any(axis=1)).max() > 0:
        kind, place = map(int, np.unravel_index(free.argmax(), free.shape))
        group, evidence = groups[place], list(observed)[kind]
        p_value = (1 + int((null >= free.max() - TIE).sum())) / (1 + shuffles)
        if taken.any() and p_value > alpha:
            return
        members = tuple(site for site, inside in zip(sites, group, strict=True) if inside)
        allied = [{coalition_of(line, site) for site in members} for line in run.rounds]
        yield {
            "members": members,
            "evidence": evidence,
            "clues": sum(len(observed[evidence][site].values) for site in np.flatnonzero(group)),
            "strength": free.max(),  # its members' z-scores, summed and scaled to one
            "weakest": scores[kind, place, group].min(),
            "allied_share": sum(len(each) == 1 and None not in each for each in allied) / len(allied),
            "null_limit": np.quantile(null, 1 - alpha),
            "p_value": p_value,
            "significant": p_value <= alpha,
        }
        taken |= group


def _groups(sites: int) -> Any:
    """A row of flags for each, from pairs up to the largest size that keeps them few enough."""
    if math.comb(sites, 2) > MOST_GROUPS:
        raise UsageError(f"cartels are sought among up to 100 sites, and this trace has {sites}")
    groups: list[tuple[int, ...]] = []
    for size in range(2, sites + 1):
        if len(groups) + math.comb(sites, size) > MOST_GROUPS:
            break
        groups += combinations(range(sites), size)
    return np.array([[site in group for site in range(sites)] for group in groups], bool).reshape(-1, sites)
