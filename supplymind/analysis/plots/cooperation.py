"""Coalitions and what sites are worth. Each function takes its table, or the traces to make it from."""

import textwrap
from functools import wraps

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from supplymind.analysis.declared import memberships
from supplymind.analysis.plots import style
from supplymind.analysis.plots.style import Table
from supplymind.analysis.undeclared import communities
from supplymind.analysis.values import SiteValues, shapley

ALLIANCES = ("#d9a400", "#d0589b", "#2fa7c4", "#6aa832", "#8a6fdf")
EXITS = {"defected": ("X", style.BAD), "left": (">", style.INK)}
MOST_NAMED = 4
MOST_ROWS = 12
LABEL_WIDTH = 32


def plot_coalitions(data: Table, *, ax: Axes | None = None) -> Axes:
    """One trace's `memberships` over time, in a colour for each coalition."""
    rows = style.of_one_trace(style.as_table(data, memberships, "received"))
    types = dict(zip(rows["site"], rows["personality"], strict=True))
    sites = sorted(types, key=lambda site: (len(site), site))
    ax = style.start(ax, "Declared coalitions", "round", rows=len(sites))
    if rows.empty:
        return style.say_empty(ax, "no coalition was proposed")
    for row in rows.itertuples():
        place = sites.index(row.site)
        if row.joined:
            ax.barh(place, row.lasted, 0.6, row.round + 0.5, color=ALLIANCES[row.coalition % len(ALLIANCES)])
        ax.plot(
            row.round, place, "o", color=style.INK, markersize=4, fillstyle="full" if row.joined else "none"
        )
        if row.outcome in EXITS:
            marker, colour = EXITS[row.outcome]
            ax.plot(
                row.round + row.lasted, place, marker, color=colour, markersize=9, markeredgecolor="white"
            )
    style.name_rows(ax, (f"{site} ({types[site]})" for site in sites))
    ax.set_xlim(left=-1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    keys = [style.key("joined", style.INK), style.key("did not join", style.INK, fillstyle="none")]
    style.legend(ax, keys + [style.key(name, colour, marker) for name, (marker, colour) in EXITS.items()])
    return ax


def plot_communities(data: Table, *, ax: Axes | None = None) -> Axes:
    """Each community's modularity against what shuffled trade reaches. Of many, those with the lowest p."""
    everything = style.as_table(data, communities, "null_limit")
    rows = everything.sort_values("p_value", kind="stable").head(MOST_ROWS)
    part = f" ({len(rows)} of {len(everything):,})" * (len(rows) < len(everything))
    ax = style.start(ax, f"Communities{part}", "the group's modularity", rows=3 * len(rows))
    if rows.empty:
        return style.say_empty(ax, "the trade graph has no communities")
    names = []
    for place, row in enumerate(rows.itertuples()):
        ax.barh(place, row.null_limit, 0.5, color=style.FAINT)
        ax.plot(row.modularity, place, "o", color=style.GOOD if row.significant else style.INK, markersize=8)
        origin = f"trace {row.trace}, " * (everything["trace"].nunique() > 1)
        verdict = "a closed circle" if row.test == "closed_circle" else f"p = {row.p_value:.3f}"
        names.append(f"{textwrap.fill(_listed(row.members), LABEL_WIDTH)}\n{origin}{verdict}")
    style.name_rows(ax, names)
    ax.tick_params(axis="y", labelsize="small")
    keys = [style.key("significant", style.GOOD), style.key("not significant", style.INK)]
    style.legend(ax, [*keys, style.key("reached by chance", style.FAINT, "s")])
    return ax


def plot_shapley(data: SiteValues | Table, *, ax: Axes | None = None) -> Axes:
    """A bar a site, with its interval where it is sampled. For many traces, the values by personality."""
    rows = _part(data, "sites", "exact")
    rows = rows.sort_values("value", ascending=False)
    ax = style.start(ax, "What each site is worth", "Shapley value, in welfare", rows=style.count_bars(rows))
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    return style.by_site(ax, rows, "value", None if rows["exact"].all() else rows["high"] - rows["value"])


def plot_subgroups(data: SiteValues | Table, *, ax: Axes | None = None) -> Axes:
    """A dot a subgroup. One above the line gains more by itself than its members are credited with."""
    rows = _part(data, "groups", "excess")
    ax = style.start(ax, "Would a group do better alone?", "its members' Shapley values", "its gain alone")
    ax.axline((0, 0), slope=1, color=style.MUTED, linewidth=0.8)
    for better, colour in ((False, style.BLUE), (True, style.BAD)):
        chosen = rows[rows["better_alone"] == better]
        ax.scatter(chosen["share"], chosen["gain_alone"], s=18, color=colour, alpha=0.6, linewidths=0)
    better_count = int(rows["better_alone"].sum())
    keys = [
        (f"better alone ({better_count:,})", style.BAD),
        (f"not ({len(rows) - better_count:,})", style.BLUE),
    ]
    style.legend(ax, [style.key(*each) for each in keys])
    return ax


def _part(data: SiteValues | Table, name: str, column: str) -> pd.DataFrame:
    if isinstance(data, SiteValues):
        return getattr(data, name)
    return style.as_table(data, wraps(shapley)(lambda traces: getattr(shapley(traces), name)), column)


def _listed(members: tuple[str, ...]) -> str:
    """A prefix that all share is written once: warehouse_0, 2, 5."""
    prefix = members[0].rpartition("_")[0] + "_"
    if all(name.startswith(prefix) for name in members):
        return prefix + ", ".join(name.removeprefix(prefix) for name in members)
    more = len(members) - MOST_NAMED
    return ", ".join(members[:MOST_NAMED]) + f" and {more} more" * (more > 0)
