"""What the plots share."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from supplymind.harness.core.policies import marked, short_label
from supplymind.harness.core.statistics import bootstrap_interval
from supplymind.harness.errors import UsageError
from supplymind.harness.traces.trace import Traces

Table: TypeAlias = pd.DataFrame | Traces

INK, MUTED, FAINT = "#22303c", "#66747f", "#c9d1d8"
GOOD, BAD, BLUE, AMBER = "#2e8b57", "#c8372d", "#2f6fb0", "#d98c1a"
_PERSONALITIES = {"cooperative": GOOD, "risk_averse": BLUE, "selfish": BAD, "opportunistic": AMBER}
_NOT_A_TYPE = ("mixed", "depot", "orchestrator")
_OTHERS = ("#9c5fb5", "#1b9e8a", "#c2185b", "#7c8f1e", "#8c564b", "#17a5c9", "#5b5fc7")


def colour_of(personality: str) -> str:
    """The same in every plot, and the report's for the presets."""
    if personality in _NOT_A_TYPE:
        return MUTED
    return _PERSONALITIES.get(personality) or _OTHERS[zlib.crc32(personality.encode()) % len(_OTHERS)]


def plain(text: object) -> str:
    """Matplotlib would read dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


def as_table(data: Table, compute: Callable[[Any], pd.DataFrame], column: str) -> pd.DataFrame:
    """`column` tells the table that `compute` makes from the others."""
    if not isinstance(data, pd.DataFrame | nx.Graph):
        return compute(data)
    if isinstance(data, nx.Graph) or column not in data:
        raise UsageError(f"this plot takes traces, or the table that analysis.{compute.__name__} returns")
    return data


def naming_policies(rows: pd.DataFrame) -> pd.DataFrame:
    """With the policies' names as they are shown: short, and with the column `privileged` folded in."""
    if "policy" not in rows or "privileged" not in rows:
        return rows
    labels = set(rows["policy"])
    short = {label: short_label(label, labels) for label in labels}
    names = list(map(marked, rows["policy"].map(short), rows["privileged"]))
    return rows.assign(policy=names).drop(columns="privileged")


def of_one_trace(rows: pd.DataFrame) -> pd.DataFrame:
    if rows["trace"].nunique() > 1:
        raise UsageError("this plot shows one trace: give it one, or the rows table[table.trace == 0]")
    return rows


def start(ax: Axes | None, title: str, x: str = "", y: str = "", rows: int = 0) -> Axes:
    """A new figure is tall enough for `rows` labels."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(6.4, max(4.2, 1 + 0.2 * rows)), layout="constrained")
    ax.set(xlabel=x, ylabel=y)
    ax.set_title(title, loc="left")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def say_empty(ax: Axes, what: str) -> Axes:
    ax.text(0.5, 0.5, what, transform=ax.transAxes, ha="center", color=MUTED)
    ax.set(xticks=[], yticks=[])
    return ax


def name_rows(ax: Axes, names: Iterable[object]) -> None:
    """Row 0 is at the top."""
    labels = [plain(name) for name in names]
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def key(label: object, colour: str, marker: str = "o", **style: Any) -> Line2D:
    return Line2D([], [], label=plain(label), color=colour, marker=marker, **{"linestyle": "", **style})


def personality_keys(personalities: Iterable[str]) -> list[Line2D]:
    return [key(name, colour_of(name)) for name in sorted(set(personalities) - set(_NOT_A_TYPE))]


def legend(ax: Axes, keys: Sequence[Line2D]) -> None:
    """Beside the plot, where it hides nothing."""
    if keys:
        labels = [str(each.get_label()) for each in keys]
        ax.legend(keys, labels, frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))


def spread(ax: Axes, rows: pd.DataFrame, column: str, by: str = "personality") -> Axes:
    """A dot a row, and each group's mean. Its 95% interval is over traces, as sites are not independent."""
    groups = list(rows.dropna(subset=column).groupby(by))
    if not groups:
        return say_empty(ax, "nothing to show in these rounds")
    rng = np.random.default_rng(0)
    for place, (name, group) in enumerate(groups):
        colour = colour_of(str(name)) if by == "personality" else BLUE
        heights = place + rng.uniform(-0.22, 0.22, len(group))
        ax.scatter(
            group[column], heights, s=16, color=colour, alpha=0.8 if len(group) < 20 else 0.35, linewidths=0
        )
        means = group.groupby("trace")[column].mean()
        ax.plot(bootstrap_interval(means), [place, place], color=INK, linewidth=2)
        ax.plot(means.mean(), place, "|", color=INK, markersize=16, markeredgewidth=2)
    name_rows(ax, (name for name, _ in groups))
    return ax


def by_site(ax: Axes, rows: pd.DataFrame, column: str, reach: Any = None) -> Axes:
    """A bar a site for one trace, and for many their spread by personality."""
    if rows["trace"].nunique() != 1 or rows[column].isna().all():
        return spread(ax, rows, column)
    ax.barh(range(len(rows)), rows[column], 0.7, xerr=reach, color=list(map(colour_of, rows["personality"])))
    name_rows(ax, rows["site"])
    legend(ax, personality_keys(rows["personality"]))
    return ax


def count_bars(rows: pd.DataFrame) -> int:
    return len(rows) * (rows["trace"].nunique() == 1)
