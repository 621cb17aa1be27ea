"""Who gave to whom, and who thinks well of whom. `networkx.write_graphml` can save each graph as it is."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from statistics import fmean
from typing import Any, Literal

import networkx as nx

from supplymind.analysis.reading import Run, Span, each_run
from supplymind.analysis.records import moves_in
from supplymind.game.scenario import DEPOT, DRIVERS, ORCHESTRATOR
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError, unknown

Nodes = Literal["site", "personality"]
Edge = tuple[Any, Any, dict[str, float]]

MIXED = "mixed"  # the personality of a site that has had several


def trade_graph(
    traces: Traces, *, rounds: Span = None, by: Nodes = "site", depot: bool = False
) -> nx.DiGraph:
    """From giver to receiver, summed over the traces.

    An edge has `weight` (the worth at book prices), `deals`, `units`, `drivers` and `compensation`.
    `by="personality"` merges the sites of a type. `depot=True` adds the depot's deliveries.
    """

    def edges(run: Run) -> Iterator[Edge]:
        for entry in moves_in(run):
            if entry.is_deal or (depot and entry.is_delivery):
                drivers = entry.units * (entry.sku == DRIVERS)
                figures = {"weight": entry.worth, "deals": 1, "units": entry.units - drivers}
                figures |= {"drivers": drivers, "compensation": entry.compensation}
                yield entry.source, entry.target, figures

    return _graph("trade_graph", traces, rounds, by, edges, sum, {DEPOT: "depot"} if depot else {})


def trust_graph(traces: Traces, *, rounds: Span = None, by: Nodes = "site") -> nx.DiGraph:
    """From each site to the orchestrator. `weight` is the mean trust at the rounds' ends, from 0 to 1."""

    def edges(run: Run) -> Iterator[Edge]:
        for site in run.personalities if run.rounds else ():
            yield site, ORCHESTRATOR, {"weight": fmean(line["hidden"]["trust"][site] for line in run.rounds)}

    return _graph("trust_graph", traces, rounds, by, edges, fmean, {ORCHESTRATOR: "orchestrator"})


def goodwill_graph(traces: Traces, *, rounds: Span = None, by: Nodes = "site") -> nx.DiGraph:
    """From each site to each other. `weight` is its mean goodwill, and `change` the rise from the start."""

    def edges(run: Run) -> Iterator[Edge]:
        start = run.trace.header["scenario"]["relationships"]["starting_goodwill"]
        goodwill = [line["hidden"]["goodwill"] for line in run.rounds]
        for site, others in goodwill[0].items() if goodwill else ():
            for other in others:
                mean = fmean(each[site][other] for each in goodwill)
                yield site, other, {"weight": mean, "change": mean - start}

    return _graph("goodwill_graph", traces, rounds, by, edges, fmean, {})


def _graph(
    maker: str,
    traces: Traces,
    rounds: Span,
    by: str,
    edges: Callable[[Run], Iterable[Edge]],
    combine: Callable[[list[float]], float],
    others: dict[str, str],
) -> nx.DiGraph:
    if by not in ("site", "personality"):
        raise UsageError(unknown("kind of node", by, ("site", "personality")))
    nodes: dict[str, str] = {}
    policies = set()
    found: defaultdict[tuple[Any, Any], list[dict[str, float]]] = defaultdict(list)
    for run in each_run(traces, rounds):
        policies.add(run.trace.policy)
        with run.reading():
            names = {site: site if by == "site" else kind for site, kind in run.personalities.items()}
            if by == "site" and nodes and nodes.keys() != names.keys():
                raise UsageError('these traces have different sites: take one task, or by="personality"')
            for site, kind in run.personalities.items():
                nodes[names[site]] = kind if nodes.get(names[site], kind) == kind else MIXED
            for source, target, figures in edges(run):
                found[names.get(source, source), names.get(target, target)].append(figures)
    graph = nx.DiGraph(made_by=maker, policies=len(policies))  # so that a plot can tell what it is given
    graph.add_nodes_from((name, {"personality": kind}) for name, kind in (nodes | others).items())
    for ends, rows in found.items():
        graph.add_edge(*ends, **{name: combine([row[name] for row in rows]) for name in rows[0]})
    return graph
