"""Splits what a plot shows by policy, or by any other column, so that nothing is pooled without a word."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.gridspec import GridSpec
from matplotlib.lines import Line2D

from supplymind.analysis.plots import style
from supplymind.analysis.plots.style import Table
from supplymind.analysis.reading import LABELS, Run, naming_policies
from supplymind.harness.episode import Trace, each_trace
from supplymind.harness.errors import UsageError, brief, unknown

By = str | Sequence[str] | None  # columns of the plot's table; None pools everything
T = TypeVar("T")
Draw = Callable[[T, Axes | None], Axes]

MOST_GROUPS, PANELS_IN_A_ROW = 12, 3


@dataclass(frozen=True)
class Groups(Generic[T]):
    parts: dict[str, T]  # by name, in the order of the traces. There is at least one.
    remark: str  # for the title, where policies are pooled

    def __len__(self) -> int:
        return len(self.parts)

    def coloured(self) -> Iterator[tuple[str, str, T]]:
        for index, (name, part) in enumerate(self.parts.items()):
            yield name, style.GROUP_COLOURS[index], part

    def side_by_side(self) -> Iterator[tuple[str, str, T, float, float]]:
        """As `coloured`, with the offset and the height of each group's bar within a row."""
        height = 0.8 / len(self)
        for index, group in enumerate(self.coloured()):
            yield *group, (index - (len(self) - 1) / 2) * height, 0.88 * height

    def keys(self, marker: str = "s") -> list[Line2D]:
        return [style.key(name, colour, marker) for name, colour, _ in self.coloured()]


def columns_of(by: By) -> list[str]:
    if by is None or isinstance(by, str):
        return [by] if by else []
    if not isinstance(by, Sequence) or not all(isinstance(name, str) for name in by):
        raise UsageError(f"by takes a column's name, a list of them or None, not {brief(by)}")
    return list(dict.fromkeys(by))


def split(data: Table, compute: Callable[[Any], pd.DataFrame], column: str, by: By) -> Groups[pd.DataFrame]:
    """`column` tells the table of `compute` from others. From traces, even a rowless policy has a group."""
    if isinstance(data, pd.DataFrame | nx.Graph):
        if isinstance(data, nx.Graph) or column not in data:
            raise UsageError(f"this plot takes traces, or the table that analysis.{compute.__name__} returns")
        return split_table(data, by)
    labels: list[Any] = []
    rows = compute(noting_labels(data, labels))
    return split_table(rows, by, pd.DataFrame(labels, columns=LABELS))


def noting_labels(traces: Any, labels: list[Any]) -> Iterator[Trace]:
    for number, trace in enumerate(each_trace(traces)):
        labels.append(Run(number, trace, range(0)).labels)
        yield trace


def split_table(rows: pd.DataFrame, by: By, labels: pd.DataFrame | None = None) -> Groups[pd.DataFrame]:
    """`labels` has a row for each trace."""
    known = [] if labels is None else list(labels["policy"])
    rows, labels = naming_policies(rows, known), None if labels is None else naming_policies(labels)
    keys = [key for key in columns_of(by) if key in rows or key != "policy"]  # a table may have pooled them
    for key in keys:
        if key not in rows:
            raise UsageError(f"by: {unknown('column', key, rows.columns)}")
    everyone = labels if labels is not None and set(keys) <= set(labels) else rows
    names = list(dict.fromkeys(_names(everyone, keys))) or [""]
    if len(names) > MOST_GROUPS:
        raise UsageError(
            f"by {brief(keys)} makes {len(names)} groups, and a plot shows up to {MOST_GROUPS}. "
            "Take fewer, or by=None"
        )
    played = rows if labels is None else labels
    policies = played["policy"].nunique() if "policy" in played else rows.attrs.get("policies", 1)
    of_rows = np.array(_names(rows, keys), object)
    remark = "" if "policy" in keys and "policy" in rows else pooled(policies)
    return Groups({name: rows[of_rows == name] for name in names}, remark)


def pooled(policies: int) -> str:
    return f" ({policies} policies pooled)" if policies > 1 else ""


def _names(rows: pd.DataFrame, keys: list[str]) -> list[str]:
    cells = [[each if isinstance(each, str) else f"{key} {each}" for each in rows[key]] for key in keys]
    return [", ".join(parts) for parts in zip(*cells, strict=True)] if keys else [""] * len(rows)


def in_panels(groups: Groups[T], ax: Axes | None, draw: Draw[T], share: str = "xy", rows: int = 0) -> Axes:
    """A panel for each group, on the same scales. Several part `ax` between them. Returns the first."""
    if len(groups) == 1:
        ax = draw(next(iter(groups.parts.values())), ax)
        ax.set_title(ax.get_title("left") + groups.remark, loc="left")
        return ax
    panels = list(map(draw, groups.parts.values(), _panels(ax, len(groups), rows)))
    for axis in share:
        limits = [getattr(panel, f"get_{axis}lim")() for panel in panels if panel.has_data()]
        for panel in panels if limits else ():
            getattr(panel, f"set_{axis}bound")(np.min(limits), np.max(limits))
    titles = [panel.get_title("left") for panel in panels]
    for index, (name, panel) in enumerate(zip(groups.parts, panels, strict=True)):
        title = titles[index] + groups.remark if index == 0 or len(set(titles)) > 1 else ""
        panel.set_title(f"{title}\n{style.plain(name)}", loc="left", fontsize="medium")
    _one_legend(panels)
    return panels[0]


def _panels(ax: Axes | None, count: int, rows: int) -> list[Axes]:
    across = 2 if count == 4 else min(count, PANELS_IN_A_ROW)
    down = math.ceil(count / across)
    if ax is None:
        from matplotlib import pyplot

        size = 4.6 * across + 1.4, max(4.2, 1 + 0.2 * rows) * down
        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    left, bottom, right, top = ax.get_position().extents
    whole = ax.get_subplotspec() or GridSpec(1, 1, left=left, bottom=bottom, right=right, top=top)[0]
    grid = whole.subgridspec(down, across)
    ax.set_subplotspec(grid[0])
    return [ax, *(ax.figure.add_subplot(grid[place]) for place in range(1, count))]


def _one_legend(panels: list[Axes]) -> None:
    """Unless the panels' legends hold figures of their own."""
    keys = [getattr(panel.get_legend(), "keys", ()) for panel in panels]
    if not any(key.get_gid() == style.OWN for each in keys for key in each):
        for panel in panels:
            if legend := panel.get_legend():
                legend.remove()
        last = panels[1 if len(panels) == 4 else min(len(panels), PANELS_IN_A_ROW) - 1]
        style.legend(last, list({key.get_label(): key for each in keys for key in each}.values()))


def by_site(
    groups: Groups[pd.DataFrame], ax: Axes | None, column: str, title: str, x: str, reach: str | None = None
) -> Axes:
    """Where each group is one trace of the same sites, bars; otherwise the spread by personality."""
    parts = list(groups.parts.values())
    rows = pd.concat(parts)
    types, kinds = dict(zip(rows["site"], rows["personality"], strict=True)), sorted(set(rows["personality"]))
    cases = {frozenset(zip(part["site"], part["personality"], strict=True)) for part in parts}
    is_one_case = len(cases) == 1 and all(part["trace"].nunique() == 1 for part in parts)
    room = len(types) * (1 + len(parts)) // 2 if is_one_case else len(kinds) * len(parts)
    ax = style.start(ax, title + groups.remark, x, rows=room)
    if rows[column].isna().all():
        return style.say_empty(ax, "nothing to show in these rounds")
    if len(parts) == 1 and not is_one_case:
        return style.spread(ax, rows, column)
    for _, colour, part, offset, height in groups.side_by_side():
        if is_one_case:
            places = part["site"].map(list(types).index) + offset
            colours = colour if len(parts) > 1 else list(map(style.colour_of, part["personality"]))
            ax.barh(places, part[column], height, xerr=part.get(reach), color=colours)
        else:
            for kind, group in part.dropna(subset=column).groupby("personality"):
                style.dots(ax, group, column, kinds.index(kind) + offset, height / 2, colour, ink=colour)
    if len(parts) == 1:
        style.name_rows(ax, types)
        style.legend(ax, style.personality_keys(kinds))
    else:
        style.name_rows(ax, [f"{site} ({kind})" for site, kind in types.items()] if is_one_case else kinds)
        style.legend(ax, groups.keys())
    return ax
