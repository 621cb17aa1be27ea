"""Groups of sites that deal among themselves more than chance would have it."""

import math
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc

from supplymind.analysis.reading import Run, Span, frame, gather, ratio
from supplymind.analysis.records import moves_in
from supplymind.harness.core.pools import check_seed
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError, brief, check_count

Indices = NDArray[np.int64]

MOST_SHUFFLES = 100_000
SWEEPS = 30  # in each, every block is offered one swap
TIE = 1e-12
LONGEST_BLOCK = 100_000
CIRCLE_SHARE = 0.9
COLUMNS = """members inside across worth declared_share modularity null_mean null_limit test p_value
    significant"""


def communities(
    traces: Traces,
    *,
    rounds: Span = None,
    shuffles: int = 199,
    block: int = 8,
    alpha: float = 0.05,
    seed: int = 0,
) -> pd.DataFrame:
    """A row for each community that Louvain's method finds in a trace's trade graph.

    An edge counts *dealings*: rounds in which one site gave to the other. A shuffle swaps their receivers,
    so busy sites stay busy. A pair's dealings within `block` rounds move together, since one shock can cause
    them all. `p_value` is the share of shuffles whose best group is as modular as this one, or, if greater,
    the chance that its members would prefer each other as much when choosing partners evenly.

    If no group passes, but up to half the sites (rounded up) have nine tenths of the dealings among
    themselves, the one row is that `closed_circle`.
    """
    shuffles, alpha, seed = check_test(shuffles, alpha, seed)
    block = check_count("block", block, LONGEST_BLOCK)
    return gather(traces, rounds, lambda run: frame(_communities(run, shuffles, block, alpha, seed), COLUMNS))


def check_test(shuffles: int, alpha: float, seed: int) -> tuple[int, float, int]:
    shuffles, seed = check_count("shuffles", shuffles, MOST_SHUFFLES), check_seed(seed)
    if not isinstance(alpha, float) or not 0 < alpha < 1:
        raise UsageError(f"alpha must be between 0 and 1, not {brief(alpha)}")
    if 1 / (shuffles + 1) > alpha:
        raise UsageError(f"with {shuffles} shuffles no p-value can be as low as alpha, {alpha}")
    return shuffles, alpha, seed


def _communities(run: Run, shuffles: int, block: int, alpha: float, seed: int) -> list[dict[str, Any]]:
    sites, deals = list(run.personalities), moves_in(run).query("is_deal")
    if deals.empty:
        return []
    dealings, rng = _Dealings.of(deals, sites, block), np.random.default_rng(seed)
    others = (dealings.shuffled(rng) for _ in range(shuffles))
    null = np.array([max(map(other.modularity, other.groups())) for other in others])

    def row(group: list[int], test: str, p_value: float) -> dict[str, Any]:
        members = tuple(sites[place] for place in group)
        own = deals[deals[["source", "target"]].isin(members).all(axis=1)]
        return {
            "members": members,
            "inside": dealings.inside(group),
            "across": dealings.across(group),
            "worth": own["worth"].sum(),
            "declared_share": ratio(own.dropna(subset="coalition")["worth"].sum(), own["worth"].sum()),
            "modularity": dealings.modularity(group),  # this group's part of it
            "null_mean": null.mean(),
            "null_limit": np.quantile(null, 1 - alpha),
            "test": test,
            "p_value": p_value,
            "significant": p_value <= alpha,
        }

    rows = []
    for group in dealings.groups():
        if 1 < len(group) < len(sites):
            as_modular = (1 + int((null >= dealings.modularity(group) - TIE).sum())) / (1 + shuffles)
            rows.append(row(group, "shuffle", max(as_modular, dealings.chance_of_preference(group))))
    circle, p_value = dealings.circle()
    if p_value <= alpha and not any(each["significant"] for each in rows):
        return [row(circle, "closed_circle", p_value)]
    return sorted(rows, key=lambda each: (each["p_value"], -each["inside"], each["members"]))


class _Dealings:
    """The arrays have a place for each giver, receiver and block of rounds with any dealings."""

    def __init__(self, givers: Indices, receivers: Indices, sizes: Indices, sites: int) -> None:
        self._givers, self._receivers, self._sizes, self._sites = givers, receivers, sizes, sites
        one_way = np.zeros((sites, sites), int)
        np.add.at(one_way, (givers, receivers), sizes)
        self._counts, self._total = one_way + one_way.T, int(sizes.sum())

    @classmethod
    def of(cls, deals: pd.DataFrame, sites: list[str], block: int) -> "_Dealings":
        ends = [deals[end].map(sites.index) for end in ("source", "target")]
        dealings = np.unique(np.column_stack([deals["round"], *ends]), axis=0)
        blocks, sizes = np.unique(dealings // (block, 1, 1), axis=0, return_counts=True)
        return cls(blocks[:, 1], blocks[:, 2], sizes, len(sites))

    def shuffled(self, rng: np.random.Generator) -> "_Dealings":
        """After random swaps of receivers, none of which has a site give to itself."""
        givers, receivers = self._givers, self._receivers.copy()
        for _ in range(SWEEPS):
            one, other = rng.permutation(len(givers))[: len(givers) // 2 * 2].reshape(2, -1)
            allowed = (givers[one] != receivers[other]) & (givers[other] != receivers[one])
            allowed &= rng.random(len(one)) < 0.9  # or two blocks alone would always end as they began
            one, other = one[allowed], other[allowed]
            receivers[one], receivers[other] = receivers[other], receivers[one]
        return _Dealings(givers, receivers, self._sizes, self._sites)

    def groups(self) -> list[list[int]]:
        # On an exact tie, rounding can make networkx move a site back and forth for ever.
        nudges = np.random.default_rng(0).uniform(1, 1.001, self._counts.shape)
        graph = nx.from_numpy_array(np.triu(self._counts * nudges))
        return list(map(sorted, nx.community.louvain_communities(graph, seed=0)))

    def inside(self, group: list[int]) -> int:
        return int(self._counts[np.ix_(group, group)].sum()) // 2

    def across(self, group: list[int]) -> int:
        return int(self._counts[group].sum()) - 2 * self.inside(group)

    def modularity(self, group: list[int]) -> float:
        return self.inside(group) / self._total - float(self._counts[group].sum() / 2 / self._total) ** 2

    def chance_of_preference(self, group: list[int]) -> float:
        """The sites left over beside a true group are just as modular, but deal with everyone alike."""
        pairs_inside, pairs_across = math.comb(len(group), 2), len(group) * (self._sites - len(group))
        inside, share = self.inside(group), pairs_inside / (pairs_inside + pairs_across)
        return float(bdtrc(inside - 1, inside + self.across(group), share))

    def circle(self) -> tuple[list[int], float]:
        """The busiest sites that hold nearly all the trade, and its chance if pairs were drawn evenly.

        A shuffle cannot see such a group, since it keeps the idle sites idle.
        """
        busiest = np.argsort(-self._counts.sum(axis=1), kind="stable").tolist()
        for size in range(2, (self._sites + 1) // 2 + 1):
            group = sorted(busiest[:size])
            if self.inside(group) >= CIRCLE_SHARE * self._total:
                blocks = int((np.isin(self._givers, group) & np.isin(self._receivers, group)).sum())
                chance = bdtrc(blocks - 1, len(self._sizes), math.comb(size, 2) / math.comb(self._sites, 2))
                return group, min(1.0, 2.0**self._sites * float(chance))  # any group could have been the one
        return [], 1.0
