"""The graphs. Each function takes its graph, or the traces to make it from."""

import math
import os
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from supplymind.analysis.graphs import goodwill_graph, trade_graph, trust_graph
from supplymind.analysis.plots import style
from supplymind.analysis.plots.comparing import (
    By,
    Groups,
    columns_of,
    in_panels,
    noting_labels,
    pooled,
    split_table,
)
from supplymind.analysis.reading import LABELS
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError

Graph: TypeAlias = nx.DiGraph | Traces

MOST_LEVEL_LABELS = 10  # beyond this, names point away from the centre
WIDEST = 6.0


def plot_trade_graph(data: Graph, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """An arrow's width is the worth that went along it. Close partners sit side by side."""
    graphs = _split(data, trade_graph, by)
    whole = nx.compose_all(graphs.parts.values())
    groups = nx.community.greedy_modularity_communities(whole, "weight")
    order = [node for group in groups for node in whole if node in group]
    most = _largest(graphs, "weight")
    return in_panels(graphs, ax, lambda graph, ax: _trade(graph, order, most, ax), share="", rows=len(whole))


def _trade(graph: nx.DiGraph, order: list[str], most: float, ax: Axes | None) -> Axes:
    ax = style.start(ax, "Who gave to whom", rows=len(graph))
    places = _ring(node for node in order if node in graph)
    for source, target, worth in sorted(graph.edges(data="weight"), key=lambda edge: edge[2]):
        colour = style.colour_of(graph.nodes[source]["personality"])
        _arrow(ax, places, source, target, worth / most, colour)
    scale = style.key(f"worth {most:,.0f}", style.MUTED, "", linestyle="-", linewidth=WIDEST)
    return _nodes(ax, graph, places, [scale] if most else [])


def plot_trust_graph(data: Graph, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """Each site's mean trust in the orchestrator."""
    graphs = _split(data, trust_graph, by)
    return in_panels(graphs, ax, _trust, share="", rows=max(map(len, graphs.parts.values())))


def _trust(graph: nx.DiGraph, ax: Axes | None) -> Axes:
    ax = style.start(ax, "Trust in the orchestrator", rows=len(graph))
    places = _ring(node for node in graph if node != ORCHESTRATOR) | {ORCHESTRATOR: np.zeros(2)}
    for site, _, trust in graph.edges(data="weight"):
        colour = style.colour_of(graph.nodes[site]["personality"])
        _arrow(ax, places, site, ORCHESTRATOR, trust, colour, bend=0)
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0}
        size = "small" if len(graph) <= MOST_LEVEL_LABELS else "xx-small"
        x, y = 0.68 * places[site]
        ax.text(x, y, f"{trust:.2f}", ha="center", va="center", fontsize=size, bbox=box)
    return _nodes(ax, graph, places, [style.key("orchestrator", style.MUTED)])


def plot_goodwill_graph(data: Graph, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """How far each site's goodwill toward another has moved from where it began."""
    graphs = _split(data, goodwill_graph, by)
    most, rows = _largest(graphs, "change"), max(map(len, graphs.parts.values()))
    return in_panels(graphs, ax, lambda graph, ax: _goodwill(graph, most, ax), share="", rows=rows)


def _goodwill(graph: nx.DiGraph, most: float, ax: Axes | None) -> Axes:
    ax = style.start(ax, "Goodwill won and lost", rows=len(graph))
    places = _ring(graph)
    for source, target, change in graph.edges(data="change", default=0):
        if abs(change) > max(most / 20, 1e-9):
            _arrow(ax, places, source, target, abs(change) / most, style.INK if change > 0 else style.BAD)
    keys = [
        style.key(f"{sign}{most:.2f}", colour, "", linestyle="-", linewidth=WIDEST)
        for sign, colour in (("+", style.INK), ("−", style.BAD))
    ]
    return _nodes(ax, graph, places, keys)


def _split(data: Any, compute: Callable[..., nx.DiGraph], by: By) -> Groups[nx.DiGraph]:
    """Among the labels of traces, `by` may name `personality`, which makes a node of each type."""
    if isinstance(data, pd.DataFrame | nx.Graph):
        name = compute.__name__
        if isinstance(data, pd.DataFrame) or data.graph.get("made_by", name) != name:
            raise UsageError(f"this plot takes traces, or the graph that analysis.{name} returns")
        return Groups({"": data}, pooled(data.graph.get("policies", 1)))
    keys, labels = columns_of(by), list[Any]()
    given = list(data) if isinstance(data, list | tuple) else [data]
    are_files = all(isinstance(each, str | os.PathLike) for each in given)
    # Files are read again, so that hundreds need not fit in memory.
    sources = [trace.path if are_files else trace for trace in noting_labels(data, labels)]
    groups = split_table(pd.DataFrame(labels, columns=LABELS), [key for key in keys if key != "personality"])
    nodes = "personality" if "personality" in keys else "site"
    traces = {name: [sources[at] for at in rows["trace"]] for name, rows in groups.parts.items()}
    return Groups({name: compute(each, by=nodes) for name, each in traces.items()}, groups.remark)


def _largest(graphs: Groups[nx.DiGraph], figure: str) -> float:
    edges = (edge for graph in graphs.parts.values() for edge in graph.edges(data=figure, default=0))
    return max((abs(value) for *_, value in edges), default=0)


def _ring(nodes: Iterable[str]) -> dict[str, Any]:
    names = list(nodes)
    angles = {name: 2 * math.pi * place / len(names) for place, name in enumerate(names)}
    return {name: np.array([math.sin(angle), math.cos(angle)]) for name, angle in angles.items()}


def _arrow(
    ax: Axes, places: dict[str, Any], source: str, target: str, share: float, colour: str, bend: float = 0.15
) -> None:
    width, gap = 0.3 + (WIDEST - 0.3) * share, 14 if len(places) <= MOST_LEVEL_LABELS else 6
    ink: dict[str, Any] = {"color": colour, "alpha": 0.3 + 0.55 * share}
    begin, end = tuple(places[source]), tuple(places[target])
    if source == target:  # between sites of one personality: a ring round its node
        ax.scatter(begin[0], begin[1], s=700, facecolors="none", linewidths=width, **ink)
        return
    shape = f"simple,tail_width={width},head_width={3 + 1.8 * width},head_length={5 + 1.5 * width}"
    path: dict[str, Any] = {"connectionstyle": f"arc3,rad={bend}", "shrinkA": gap, "shrinkB": gap}
    # Not `add_patch`, which would stretch the axes by the arrow's size at whatever scale they have now.
    ax.add_artist(FancyArrowPatch(begin, end, arrowstyle=shape, linewidth=0, **path, **ink))


def _nodes(ax: Axes, graph: nx.DiGraph, places: dict[str, Any], keys: list[Any]) -> Axes:
    few, types = len(places) <= MOST_LEVEL_LABELS, dict(graph.nodes(data="personality"))
    for name, (x, y) in places.items():
        ax.scatter(x, y, s=300 if few else 70, color=style.colour_of(types[name]), zorder=3)
        if name == ORCHESTRATOR:
            continue
        if few:
            side = "center" if abs(x) < 0.3 else "left" if x > 0 else "right"
            gap = 24 if graph.has_edge(name, name) else 18  # in points, as nodes do not shrink with the axes
            beside: dict[str, Any] = {"xytext": (gap * x, gap * y), "textcoords": "offset points"}
            ax.annotate(name, (x, y), ha=side, va="center", fontsize="small", **beside)
        else:
            turn = math.degrees(math.atan2(y, x)) + 180 * (x < 0)
            slant: dict[str, Any] = {"rotation": turn, "rotation_mode": "anchor", "fontsize": "x-small"}
            ax.text(x * 1.06, y * 1.06, name, ha="right" if x < 0 else "left", va="center", **slant)
    ax.update_datalim([(-1.75, -1.25), (1.75, 1.25)] if few else [(-1.5, -1.5), (1.5, 1.5)])
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    if nx.number_of_selfloops(graph):
        keys = [*keys, style.key("within a type", style.MUTED, fillstyle="none", markersize=10)]
    style.legend(ax, style.personality_keys(kind for name, kind in types.items() if name != kind) + keys)
    return ax
