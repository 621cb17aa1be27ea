"""What the plots share."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from supplymind.harness.core.statistics import bootstrap_interval
from supplymind.harness.episode import Traces

Table: TypeAlias = pd.DataFrame | Traces

INK, MUTED, FAINT = "#22303c", "#66747f", "#c9d1d8"
GOOD, BAD, BLUE, AMBER = "#2e8b57", "#c8372d", "#2f6fb0", "#d98c1a"
_PERSONALITIES = {"cooperative": GOOD, "risk_averse": BLUE, "selfish": BAD, "opportunistic": AMBER}
_PERSONALITIES |= {"friend": "#1b9e8a", "beggar": "#9c5fb5", "patrician": "#5b5fc7", "braggart": "#8c564b"}
_PERSONALITIES |= {"haggler": "#7c8f1e", "turncoat": "#e07b39", "convert": "#17a5c9", "shark": "#c2185b"}
_NOT_A_TYPE = ("mixed", "depot", "orchestrator")
_OTHERS = ("#9c5fb5", "#1b9e8a", "#c2185b", "#7c8f1e", "#8c564b", "#17a5c9", "#5b5fc7")
# For policies, and whatever else a plot is split by.
GROUP_COLOURS: tuple[str, ...] = (BLUE, "#e07b39", "#7b5ea7", "#1b9e8a", "#c2185b", "#7c8f1e")
GROUP_COLOURS += ("#8c564b", "#17a5c9", "#d9a400", MUTED, "#e89ac7", INK)
OWN = "own"  # as a key's gid: its label holds a figure of its panel


def colour_of(personality: str) -> str:
    """The same in every plot, and the report's for the built-in ones."""
    if personality in _NOT_A_TYPE:
        return MUTED
    return _PERSONALITIES.get(personality) or _OTHERS[zlib.crc32(personality.encode()) % len(_OTHERS)]


def plain(text: object) -> str:
    """Matplotlib would read dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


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
        beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        made = ax.legend(keys, labels, frameon=False, fontsize="small", **beside)
        vars(made)["keys"] = keys  # for panels that share one legend


def dots(
    ax: Axes, rows: pd.DataFrame, column: str, place: float, reach: float, colour: str, ink: str = INK
) -> None:
    """A dot a row, and their mean. Its 95% interval is over traces, as sites are not independent."""
    heights = place + np.random.default_rng(0).uniform(-reach, reach, len(rows)) * (len(rows) > 1)
    ax.scatter(rows[column], heights, s=16, color=colour, alpha=0.8 if len(rows) < 20 else 0.35, linewidths=0)
    means = rows.groupby("trace")[column].mean()
    ax.plot(bootstrap_interval(means), [place, place], color=ink, linewidth=2)
    ax.vlines(means.mean(), place - reach, place + reach, color=ink, linewidth=2)


def spread(ax: Axes, rows: pd.DataFrame, column: str) -> Axes:
    """A row of dots for each personality."""
    groups = dict(list(rows.dropna(subset=column).groupby("personality")))
    for place, (name, group) in enumerate(groups.items()):
        dots(ax, group, column, place, 0.22, colour_of(name))
    name_rows(ax, groups)
    return ax


def stacked(ax: Axes, parts: pd.DataFrame, colours: Mapping[str, str], labels: Sequence[str] = ()) -> Axes:
    """A bar for each row, made of the columns that `colours` names, with a label at its end."""
    ends = 0.0
    for name, colour in colours.items():
        bars = ax.barh(range(len(parts)), parts[name], 0.7, ends, color=colour)
        ends = ends + parts[name]
    if labels:
        ax.bar_label(bars, labels, padding=3, fontsize="small")
    ax.set_xlim(0, np.max(ends) * (1.3 if labels else 1))
    name_rows(ax, parts.index)
    legend(ax, [key(name, colour, "s") for name, colour in colours.items()])
    return ax
