"""Splits what a plot shows by policy, or by any other column, so that nothing is pooled without a word."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.gridspec import GridSpec
from matplotlib.ticker import MaxNLocator

from supplymind.analysis.plots.style import MUTED, Keys, plain
from supplymind.analysis.reading import Run, named_after, naming_policies
from supplymind.harness.episode import Trace, Traces, each_trace
from supplymind.harness.errors import UsageError, brief, unknown

By = str | Sequence[str] | None  # columns of the plot's table; None pools everything
Draw = Callable[[Axes, Any], Keys | None]

MOST_GROUPS, PANELS_IN_A_ROW = 12, 3
LINE_HEIGHT = 0.21  # in inches, of a row's name


class Chart(NamedTuple):
    title: str
    x: str = ""
    y: str = ""
    empty: str = "nothing to show in these rounds"
    share: str = "xy"  # the scales that its panels have in common
    width: float = 6.4  # in inches, of a new figure with one panel
    height: float = 4.2  # the least

    def show(self, parts: Mapping[str, Any], remark: str, ax: Axes | None, draw: Draw) -> Axes:
        """A panel for each part. Several divide `ax` between them. Returns the first."""
        across = 2 if len(parts) == 4 else min(len(parts), PANELS_IN_A_ROW)
        panels, keys = _divided(ax or new_axes(), len(parts), across), []
        for panel, part in zip(panels, parts.values(), strict=True):
            keys += self._fill(panel, part, draw)
        for axis in self.share if len(panels) > 1 else ():
            limits = [getattr(panel, f"get_{axis}lim")() for panel in panels if panel.has_data()]
            for panel in panels if limits else ():
                getattr(panel, f"set_{axis}bound")(np.min(limits), np.max(limits))
        titles = [panel.get_title("left") + remark for panel in panels]
        for index, (name, panel) in enumerate(zip(parts, panels, strict=True)):
            title = titles[index] if index == 0 or len(set(titles)) > 1 else ""
            panel.set_title(f"{title}\n{plain(name)}" if len(panels) > 1 else title, loc="left")
        if named := {str(key.get_label()): key for key in keys}:  # beside the plot, where it hides nothing
            beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": "small"}
            panels[across - 1].legend(named.values(), named, frameon=False, **beside)
        if ax is None:
            lines = max(sum(name.get_text().count("\n") + 1 for name in p.get_yticklabels()) for p in panels)
            height = max(self.height, 1 + LINE_HEIGHT * max(lines, sum(map(len, panels[0].containers)) / 2))
            size = self.width + (self.width - 1.8) * (across - 1), height * math.ceil(len(panels) / across)
            panels[0].figure.set(size_inches=size)
        return panels[0]

    def _fill(self, ax: Axes, part: Any, draw: Draw) -> Keys:
        ax.set(xlabel=self.x, ylabel=self.y)
        ax.set_title(self.title, loc="left")
        ax.spines[["top", "right"]].set_visible(False)
        if self.x == "round":
            ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        if len(part):
            return draw(ax, part) or []
        ax.text(0.5, 0.5, self.empty, transform=ax.transAxes, ha="center", color=MUTED)
        ax.set(xticks=[], yticks=[])
        return []


def new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot()


def _divided(ax: Axes, count: int, across: int) -> list[Axes]:
    if count == 1:
        return [ax]
    left, bottom, right, top = ax.get_position().extents
    whole = ax.get_subplotspec() or GridSpec(1, 1, left=left, bottom=bottom, right=right, top=top)[0]
    grid = whole.subgridspec(math.ceil(count / across), across)
    ax.set_subplotspec(grid[0])
    return [ax, *(ax.figure.add_subplot(grid[place]) for place in range(1, count))]


class Plot(Protocol):
    def __call__(self, data: pd.DataFrame | Traces, *, by: By = "policy", ax: Axes | None = None) -> Axes: ...


def plot(
    table: Callable[[Any], pd.DataFrame], column: str, chart: Chart, together: bool = False
) -> Callable[[Draw], Plot]:
    """Makes the public function from one that draws a panel's rows, and returns the keys for the legend.

    It is given the rows that have a figure in `column`, each with its `group`. Each group has a panel,
    unless they are drawn `together`.
    """

    def decorate(draw: Draw) -> Plot:
        def public(data: pd.DataFrame | Traces, *, by: By = "policy", ax: Axes | None = None) -> Axes:
            rows, remark = grouped(data, table, column, by)
            return chart.show({"": rows} if together else parts_of(rows), remark, ax, draw)

        return named_after(draw, public)

    return decorate


def parts_of(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {name: rows[rows["group"] == name] for name in rows["group"].cat.categories}


def grouped(data: Any, table: Callable[[Any], pd.DataFrame], column: str, by: By) -> tuple[pd.DataFrame, str]:
    """The rows to draw, and a remark for the title. From traces, even a policy without rows has a group."""
    labels: list[Any] = []
    if isinstance(data, nx.Graph) or (isinstance(data, pd.DataFrame) and column not in data):
        raise UsageError(f"this plot takes traces, or the table that analysis.{table.__name__} returns")
    rows = data if isinstance(data, pd.DataFrame) else table(noting_labels(data, labels))
    rows, remark = with_groups(rows, by, pd.DataFrame(labels) if labels else rows)
    return (rows.dropna(subset=column) if column in rows else rows[:0]), remark


def noting_labels(traces: Any, labels: list[Any]) -> Iterator[Trace]:
    for number, trace in enumerate(each_trace(traces)):
        labels.append(Run(trace, range(0), number).labels)
        yield trace


def columns_of(by: By) -> list[str]:
    names = [] if by is None else [by] if isinstance(by, str) else by
    if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
        raise UsageError(f"by takes a column's name, a list of them or None, not {brief(by)}")
    return list(dict.fromkeys(filter(None, names)))


def with_groups(rows: pd.DataFrame, by: By, labels: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """`labels` has a row for each trace. There is at least one group, and they are in the traces' order."""
    rows, labels = naming_policies(rows, labels.get("policy", ())), naming_policies(labels)
    keys = [key for key in columns_of(by) if key in rows or key != "policy"]  # a table may have pooled them
    for key in keys:
        if key not in rows:
            raise UsageError(f"by: {unknown('column', key, rows.columns)}")
    names = list(dict.fromkeys(_names(labels if set(keys) <= set(labels) else rows, keys))) or [""]
    if len(names) > MOST_GROUPS:
        raise UsageError(
            f"by {brief(keys)} makes {len(names)} groups, and a plot shows up to {MOST_GROUPS}. "
            "Take fewer, or by=None"
        )
    policies = labels["policy"].nunique() if "policy" in labels else rows.attrs.get("policies", 1)
    remark = "" if "policy" in keys else pooled(policies)
    return rows.assign(group=pd.Categorical(_names(rows, keys), names)), remark


def pooled(policies: int) -> str:
    return f" ({policies} policies pooled)" if policies > 1 else ""


def _names(rows: pd.DataFrame, keys: list[str]) -> list[str]:
    cells = [[each if isinstance(each, str) else f"{key} {each}" for each in rows[key]] for key in keys]
    return [", ".join(parts) for parts in zip(*cells, strict=True)] if keys else [""] * len(rows)
