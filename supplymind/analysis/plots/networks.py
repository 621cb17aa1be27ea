"""The graphs. Each function takes its graph, or the traces to make it from."""

import math
import os
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from supplymind.analysis.graphs import goodwill_graph, trade_graph, trust_graph
from supplymind.analysis.plots import style
from supplymind.analysis.plots.panels import (
    By,
    Chart,
    columns_of,
    noting_labels,
    parts_of,
    pooled,
    with_groups,
)
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError

Graph: TypeAlias = nx.DiGraph | Traces

MOST_LEVEL_LABELS = 10  # beyond this, names point away from the centre
WIDEST = 6.0
SIGNS = {"+": style.INK, "−": style.BAD}


def plot_trade_graph(data: Graph, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """An arrow's width is the worth that went along it. Among over ten sites, partners sit side by side."""
    return _plot(data, by, ax, trade_graph, "weight", "Who gave to whom, at book prices")


def plot_trust_graph(data: Graph, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """Each site's mean trust in the orchestrator."""
    return _plot(data, by, ax, trust_graph, "weight", "Trust in the orchestrator")


def plot_goodwill_graph(data: Graph, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """How far each site's goodwill toward another has moved from where it began."""
    return _plot(data, by, ax, goodwill_graph, "change", "A → B: the change in A's goodwill toward B")


def _plot(data: Any, by: By, ax: Axes | None, make: Callable[..., Any], figure: str, title: str) -> Axes:
    graphs, remark = _graphs(data, make, by)
    whole = nx.compose_all(graphs.values())
    is_tangled = make is trade_graph and len(whole) > MOST_LEVEL_LABELS
    groups = nx.community.greedy_modularity_communities(whole, "weight") if is_tangled else [whole]
    ring = [node for group in groups for node in whole if node in group and node != ORCHESTRATOR]
    sizes = [abs(size) for graph in graphs.values() for *_, size in graph.edges(data=figure, default=0)]
    chart = Chart(title, share="", width=6.4 if len(ring) <= MOST_LEVEL_LABELS else 9)
    return chart.show(graphs, remark, ax, partial(_network, ring, figure, max(sizes, default=0)))


def _graphs(data: Any, make: Callable[..., nx.DiGraph], by: By) -> tuple[dict[str, nx.DiGraph], str]:
    """Among the labels of traces, `by` may name `personality`, which makes a node of each type."""
    if isinstance(data, pd.DataFrame | nx.Graph):
        if isinstance(data, pd.DataFrame) or data.graph.get("made_by", make.__name__) != make.__name__:
            raise UsageError(f"this plot takes traces, or the graph that analysis.{make.__name__} returns")
        return {"": data}, pooled(data.graph.get("policies", 1))
    keys, labels = columns_of(by), list[Any]()
    are_files = all(isinstance(each, str | os.PathLike) for each in (data if type(data) is list else [data]))
    # Files are read again, so that hundreds need not fit in memory.
    sources = [trace.path if are_files else trace for trace in noting_labels(data, labels)]
    nodes, played = "personality" if "personality" in keys else "site", pd.DataFrame(labels)
    rows, remark = with_groups(played, [key for key in keys if key != "personality"], played)
    parts = parts_of(rows).items()
    return {name: make([sources[at] for at in part["trace"]], by=nodes) for name, part in parts}, remark


def _network(ring: list[str], figure: str, most: float, ax: Axes, graph: nx.DiGraph) -> style.Keys:
    """The orchestrator sits at the centre. An arrow has its source's colour, or for a change its sign's."""
    ring, types = [node for node in ring if node in graph], dict(graph.nodes(data="personality"))
    turns = {name: np.exp(2j * math.pi * (0.25 - place / len(ring))) for place, name in enumerate(ring)}
    places, few = {name: (at.real, at.imag) for name, at in turns.items()}, len(ring) <= MOST_LEVEL_LABELS
    places |= {ORCHESTRATOR: (0, 0)} if ORCHESTRATOR in graph else {}
    for source, target, size in sorted(graph.edges(data=figure, default=0), key=lambda edge: abs(edge[2])):
        colour = style.colour_of(types[source]) if figure == "weight" else SIGNS["+" if size > 0 else "−"]
        if abs(size) > max(1e-9, most / 20 * (figure == "change")):
            _arrow(ax, places[source], places[target], abs(size) / most, colour, 14 if few else 6)
        if target == ORCHESTRATOR:
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0}
            x, y = np.multiply(0.68, places[source])
            ax.text(x, y, f"{size:.2f}", ha="center", va="center", size=8 if few else 6, bbox=box)
    for name, (x, y) in places.items():
        ax.scatter(x, y, s=300 if few else 70, color=style.colour_of(types[name]), zorder=3)
        if name != ORCHESTRATOR:
            _name(ax, name, x, y, few)
    ax.update_datalim([(-1.75, -1.25), (1.75, 1.25)] if few else [(-1.5, -1.5), (1.5, 1.5)])
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    keys = style.personality_keys(kind for name, kind in types.items() if name != kind)
    scales = {"": style.MUTED} if figure == "weight" else SIGNS
    for sign, colour in scales.items() if most else ():
        keys.append(style.key(f"{sign}{most:,.{2 * (most < 10)}f}", colour, "", linestyle="-", lw=WIDEST))
    loop = style.key("within a type", style.MUTED, fillstyle="none", markersize=10)
    return keys + [loop] * bool(nx.number_of_selfloops(graph))


def _arrow(ax: Axes, begin: Any, end: Any, share: float, colour: str, gap: int) -> None:
    width, bend = 0.3 + (WIDEST - 0.3) * share, 0.15 * any(end)
    ink: dict[str, Any] = {"color": colour, "alpha": 0.3 + 0.55 * share}
    if begin == end:  # between sites of one personality: a ring round its node
        ax.scatter(begin[0], begin[1], s=700, facecolors="none", linewidths=width, **ink)
        return
    shape = f"simple,tail_width={width},head_width={3 + 1.8 * width},head_length={5 + 1.5 * width}"
    path: dict[str, Any] = {"connectionstyle": f"arc3,rad={bend}", "shrinkA": gap, "shrinkB": gap}
    # Not `add_patch`, which would stretch the axes by the arrow's size at whatever scale they have now.
    ax.add_artist(FancyArrowPatch(begin, end, arrowstyle=shape, linewidth=0, **path, **ink))


def _name(ax: Axes, name: str, x: float, y: float, level: bool) -> None:
    gap = 22 if level else 8  # in points, as nodes do not shrink with the axes
    side = "center" if level and abs(x) < 0.3 else "left" if x >= 0 else "right"
    turn = 0 if level else math.degrees(math.atan2(y, x)) + 180 * (x < 0)
    look: dict[str, Any] = {"ha": side, "va": "center", "rotation": turn, "size": 8 if level else 7}
    ax.annotate(name, (x, y), (gap * x, gap * y), textcoords="offset points", rotation_mode="anchor", **look)
