"""Who gave to whom, and who thinks well of whom. `networkx.write_graphml` can save each graph as it is."""

from collections.abc import Callable
from typing import Literal

import networkx as nx
import pandas as pd

from supplymind.analysis.reading import LABELS, ROLES, Run, Span, gather
from supplymind.analysis.records import moves_in, sites
from supplymind.game.scenario import DEPOT, DRIVERS, ORCHESTRATOR
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError, unknown

Nodes = Literal["site", "personality"]

MIXED = "mixed"  # the personality of a site that has had several


def trade_graph(
    traces: Traces, *, rounds: Span = None, by: Nodes = "site", depot: bool = False
) -> nx.DiGraph:
    """From giver to receiver, summed over the traces.

    An edge has `weight` (the worth at book prices), `deals`, `units`, `drivers` and `compensation`.
    `by="personality"` merges the sites of a type. `depot=True` adds the depot's deliveries.
    """

    def edges(run: Run) -> pd.DataFrame:
        rows = moves_in(run)
        rows = rows[rows["is_deal"] | (rows["is_delivery"] & depot) | (rows["kind"] == "payment")]
        drivers, is_goods = rows["units"] * (rows["sku"] == DRIVERS), rows["kind"] != "payment"
        figures = {"weight": rows["worth"], "deals": is_goods, "units": rows["units"] - drivers}
        return rows[["source", "target", "compensation"]].assign(**figures, drivers=drivers)

    graph = _graph("trade_graph", traces, rounds, by, edges, "sum", [DEPOT] * depot)
    graph.remove_edges_from([ends for *ends, deals in graph.edges(data="deals") if not deals])  # only money
    return graph


def trust_graph(traces: Traces, *, rounds: Span = None, by: Nodes = "site") -> nx.DiGraph:
    """From each site to the orchestrator. `weight` is the mean trust at the rounds' ends, from 0 to 1."""

    def edges(run: Run) -> pd.DataFrame:
        trust = sites.of(run).groupby("site", sort=False)["trust"].mean()
        return pd.DataFrame({"source": trust.index, "target": ORCHESTRATOR, "weight": trust.array})

    return _graph("trust_graph", traces, rounds, by, edges, "mean", [ORCHESTRATOR])


def goodwill_graph(traces: Traces, *, rounds: Span = None, by: Nodes = "site") -> nx.DiGraph:
    """From each site to each other. `weight` is its mean goodwill, and `change` the rise from the start."""

    def edges(run: Run) -> pd.DataFrame:
        start = run.trace.header["scenario"]["relationships"]["starting_goodwill"]
        feelings = (each for line in run.rounds for each in line["hidden"]["goodwill"].items())
        rows = [(site, other, each, each - start) for site, row in feelings for other, each in row.items()]
        table = pd.DataFrame(rows, columns=["source", "target", "weight", "change"])
        return table.groupby(["source", "target"], sort=False, as_index=False).mean()

    return _graph("goodwill_graph", traces, rounds, by, edges, "mean", [])


def _graph(
    maker: str,
    traces: Traces,
    rounds: Span,
    by: str,
    edges: Callable[[Run], pd.DataFrame],
    combine: str,
    others: list[str],
) -> nx.DiGraph:
    if by not in ("site", "personality"):
        raise UsageError(unknown("kind of node", by, ("site", "personality")))
    nodes, policies = dict[str, str](), set()

    def between_nodes(run: Run) -> pd.DataFrame:
        policies.add(run.trace.policy)
        names = run.sites[by].to_dict()
        if by == "site" and nodes and nodes.keys() != names.keys():
            raise UsageError('these traces have different sites: take one task, or by="personality"')
        for site, kind in run.personalities.items():
            nodes[names[site]] = kind if nodes.get(names[site], kind) == kind else MIXED
        rows, names = edges(run), names | {seat: seat for seat in others}
        return rows.assign(source=rows["source"].map(names), target=rows["target"].map(names))

    rows = gather(traces, rounds, between_nodes).drop(columns=LABELS)
    graph = nx.DiGraph(made_by=maker, policies=len(policies))  # so that a plot can tell what it is given
    nodes |= {seat: ROLES[seat] for seat in others}
    graph.add_nodes_from((name, {"personality": kind}) for name, kind in nodes.items())
    figures = rows.groupby(["source", "target"], sort=False).agg(combine).to_dict("index")
    graph.add_edges_from((*ends, each) for ends, each in figures.items())
    return graph
