"""The plots' colours and marks."""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from supplymind.harness.core.statistics import bootstrap_interval

Keys = list[Line2D]  # of a legend

INK, MUTED, FAINT = "#22303c", "#66747f", "#c9d1d8"
GOOD, BAD, BLUE, AMBER = "#2e8b57", "#c8372d", "#2f6fb0", "#d98c1a"
_PERSONALITIES = {"cooperative": GOOD, "risk_averse": BLUE, "selfish": BAD, "opportunistic": AMBER}
_PERSONALITIES |= {"friend": "#1b9e8a", "beggar": "#9c5fb5", "patrician": "#5b5fc7", "braggart": "#8c564b"}
_PERSONALITIES |= {"haggler": "#7c8f1e", "turncoat": "#e07b39", "convert": "#17a5c9", "shark": "#c2185b"}
_PERSONALITIES |= {"wolf": "#9c5fb5", "hoarder": "#7c8f1e"}
_NOT_A_TYPE = ("mixed", "depot", "orchestrator")
_OTHERS = ("#9c5fb5", "#1b9e8a", "#c2185b", "#7c8f1e", "#8c564b", "#17a5c9", "#5b5fc7")
_ALLIANCES = ("#d9a400", "#d0589b", "#2fa7c4", "#6aa832", "#8a6fdf")
# For policies, and whatever else a plot is split by.
GROUP_COLOURS: tuple[str, ...] = (BLUE, "#e07b39", "#7b5ea7", "#1b9e8a", "#c2185b", "#7c8f1e")
GROUP_COLOURS += ("#8c564b", "#17a5c9", "#d9a400", MUTED, "#e89ac7", INK)


def colour_of(personality: str) -> str:
    """The same in every plot, and the report's for the built-in ones."""
    if personality in _NOT_A_TYPE:
        return MUTED
    return _PERSONALITIES.get(personality) or _OTHERS[zlib.crc32(personality.encode()) % len(_OTHERS)]


def alliance_colour(number: int) -> str:
    return _ALLIANCES[number % len(_ALLIANCES)]


def plain(text: object) -> str:
    """Matplotlib would read dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


def name_rows(ax: Axes, names: Iterable[object], size: str = "medium") -> None:
    """Row 0 is at the top."""
    labels = [plain(name) for name in names]
    ax.set_yticks(range(len(labels)), labels, fontsize=size)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def key(label: object, colour: str, marker: str = "o", **style: Any) -> Line2D:
    return Line2D([], [], label=plain(label), color=colour, marker=marker, **{"linestyle": "", **style})


def personality_keys(personalities: Iterable[str]) -> Keys:
    return [key(name, colour_of(name)) for name in sorted(set(personalities) - set(_NOT_A_TYPE))]


def coloured(names: Iterable[str]) -> dict[str, str]:
    return {name: GROUP_COLOURS[place % len(GROUP_COLOURS)] for place, name in enumerate(names)}


def lanes(names: Iterable[str]) -> dict[str, float]:
    """Where each of several bars or marks lies within its row."""
    places = list(names)
    return {name: 0.8 * ((place + 0.5) / len(places) - 0.5) for place, name in enumerate(places)}


def bars(ax: Axes, table: pd.DataFrame, colours: Mapping[str, Any], form: str = "") -> Keys:
    """In each row, side by side, a bar for each column that `colours` names, labelled in that `form`."""
    for name, lane in lanes(colours).items():
        drawn = ax.barh(np.arange(len(table)) + lane, table[name], 0.7 / len(colours), color=colours[name])
        if form:
            ax.bar_label(drawn, fmt=form, padding=3, fontsize="x-small" if len(colours) > 1 else "small")
            ax.margins(x=0.18)
    name_rows(ax, table.index)
    return [key(name, colour, "s") for name, colour in colours.items()] if len(colours) > 1 else []


def stacked(ax: Axes, table: pd.DataFrame, colours: Mapping[str, str], labels: Iterable[str] = ()) -> Keys:
    """A bar for each row, made of the columns that `colours` names, with a label at its end."""
    ends, labels = 0.0, list(labels)
    for name, colour in colours.items():
        drawn = ax.barh(range(len(table)), table[name], 0.7, ends, color=colour)
        ends = ends + table[name]
    if labels:
        ax.bar_label(drawn, labels, padding=3, fontsize="small")
    ax.set_xlim(0, np.max(ends) * (1.3 if labels else 1))
    name_rows(ax, table.index, "small")
    return [key(name, colour, "s") for name, colour in colours.items()]


def spread(ax: Axes, rows: pd.DataFrame, column: str, down: str = "personality") -> Keys:
    """A dot a row, and their mean. Its 95% interval is over traces, as sites are not independent."""
    names, groups = list(rows[down].sort_values().unique()), coloured(rows["group"].cat.categories)
    is_compared = down != "group" and rows["group"].nunique() > 1
    for (name, group), part in rows.groupby([rows[down], rows["group"].array], observed=True):
        place = names.index(name) + lanes(groups)[group] * is_compared
        colour = groups[group] if is_compared or down == "group" else colour_of(name)
        reach, ink = (0.35 / len(groups), colour) if is_compared else (0.22, INK)
        heights = place + np.random.default_rng(0).uniform(-reach, reach, len(part)) * (len(part) > 1)
        ax.scatter(part[column], heights, 16, colour, alpha=0.8 if len(part) < 20 else 0.35, linewidths=0)
        means = part.groupby("trace")[column].mean()
        ax.plot(bootstrap_interval(means), [place, place], color=ink, linewidth=2)
        ax.vlines(means.mean(), place - reach, place + reach, color=ink, linewidth=2)
    name_rows(ax, names)
    return [key(name, colour, "s") for name, colour in groups.items()] if is_compared else []


def by_site(ax: Axes, rows: pd.DataFrame, column: str) -> Keys:
    """Where each group is one trace of the same sites, bars; otherwise the spread by personality."""
    kinds, groups = rows.groupby("site", sort=False)["personality"], coloured(rows["group"].cat.categories)
    if rows.duplicated(["group", "site"]).any() or kinds.nunique().max() > 1:
        return spread(ax, rows, column)
    types = kinds.first()
    table = rows.pivot(index="site", columns="group", values=column).reindex(types.index, columns=[*groups])
    if len(groups) > 1:
        return bars(ax, table.rename(lambda site: f"{site} ({types[site]})"), groups)
    bars(ax, table, {name: list(map(colour_of, types)) for name in groups})
    return personality_keys(types)
