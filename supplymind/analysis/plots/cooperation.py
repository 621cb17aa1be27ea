"""Coalitions and what sites are worth. Each function takes its table, or the traces to make it from."""

import textwrap
from functools import partial, wraps
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from supplymind.analysis.collusion import cartels
from supplymind.analysis.declared import memberships
from supplymind.analysis.plots import comparing, style
from supplymind.analysis.plots.comparing import By, Groups, in_panels, split
from supplymind.analysis.plots.style import Table
from supplymind.analysis.undeclared import communities
from supplymind.analysis.values import SiteValues, shapley

Titles = tuple[str, str, str]  # the plot's, the axis's, and the words for when there is no group

ALLIANCES = ("#d9a400", "#d0589b", "#2fa7c4", "#6aa832", "#8a6fdf")
EXITS = {"defected": ("X", style.BAD), "left": (">", style.INK)}
FATES = {
    "stayed to the end": (("expired", "running"), style.GOOD),
    "was left alone": (("dissolved",), "#9ccbb0"),
    "left": (("left",), style.AMBER),
    "defected": (("defected",), style.BAD),
    "willing, but did not get in": (("too_few_joined", "already_a_member"), style.FAINT),
    "declined": (("declined",), style.MUTED),
}
MOST_NAMED = 4
MOST_ROWS = 12
LABEL_WIDTH = 32


def plot_coalitions(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """From `memberships`: one trace's over time, or for many traces what became of each personality's."""
    groups = split(data, memberships, "received", by)
    parts = groups.parts.values()
    if all(rows["trace"].nunique() <= 1 for rows in parts):
        return in_panels(groups, ax, _timeline, share="x", rows=max(rows["site"].nunique() for rows in parts))
    kinds = sorted({kind for rows in parts for kind in rows["personality"]})
    return in_panels(groups, ax, lambda rows, ax: _fates(rows, kinds, ax), share="x", rows=2 * len(kinds))


def _fates(rows: pd.DataFrame, kinds: list[str], ax: Axes | None) -> Axes:
    title = "What came of the invitations to coalitions"
    ax = style.start(ax, title, "share of invitations", rows=2 * len(kinds))
    if rows.empty:
        return style.say_empty(ax, "no coalition was proposed")
    fates = {name: rows["outcome"].isin(outcomes) for name, (outcomes, _) in FATES.items()}
    shares = pd.DataFrame(fates).groupby(rows["personality"]).mean().reindex(kinds, fill_value=0)
    lasted = rows[rows["joined"]].groupby("personality")["lasted"].mean()
    labels = {kind: f"{kind}\n{(rows['personality'] == kind).sum():,} invited" for kind in kinds}
    for kind, rounds in lasted.items():
        labels[kind] += f", stay {rounds:.1f} rounds"
    ax.tick_params(axis="y", labelsize="small")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return style.stacked(ax, shares.rename(labels), {name: colour for name, (_, colour) in FATES.items()})


def _timeline(rows: pd.DataFrame, ax: Axes | None) -> Axes:
    types = dict(zip(rows["site"], rows["personality"], strict=True))
    sites = sorted(types, key=lambda site: (len(site), site))
    ax = style.start(ax, "Declared coalitions", "round", rows=len(sites))
    if rows.empty:
        return style.say_empty(ax, "no coalition was proposed")
    # A site can be asked into several coalitions in one round, and each answer needs a place of its own.
    answers = rows.groupby(["site", "round"])["site"]
    shifts = (answers.cumcount() - (answers.transform("size") - 1) / 2) * 0.8 / answers.transform("size")
    for row in rows.assign(shift=shifts).itertuples():
        place = sites.index(row.site)
        if row.joined:
            ax.barh(place, row.lasted, 0.6, row.round + 0.5, color=ALLIANCES[row.coalition % len(ALLIANCES)])
        marker, size = ("*", 11) if row.site == row.founder else ("o", 4)
        fill = style.INK if row.joined else "white"
        ax.plot(row.round, place + row.shift, marker, color=style.INK, markersize=size, mfc=fill, zorder=3)
        if row.outcome in EXITS:
            marker, colour = EXITS[row.outcome]
            ax.plot(row.round + row.lasted, place, marker, color=colour, markersize=9, mec="white")
    style.name_rows(ax, (f"{site} ({types[site]})" for site in sites))
    ax.set_xlim(left=-1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    keys = [style.key("joined", style.INK), style.key("did not join", style.INK, fillstyle="none")]
    if (rows["site"] == rows["founder"]).any():
        keys.append(style.key("founded it", style.INK, "*", markersize=11))
        keys.append(style.key("proposed it in vain", style.INK, "*", markersize=11, fillstyle="none"))
    style.legend(ax, keys + [style.key(name, colour, marker) for name, (marker, colour) in EXITS.items()])
    return ax


def plot_communities(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """Each community's modularity against what shuffled trade reaches. Of many, those with the lowest p."""
    titles = "Communities", "the group's modularity", "the trade graph has no communities"
    return _against_null(split(data, communities, "modularity", by), "modularity", titles, ax)


def plot_cartels(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """Each suspect group's strength against what shuffled events reach. Of many, those with the lowest p."""
    titles = "Cartels", "the strength of the evidence, as a z-score", "no site favoured another"
    return _against_null(split(data, cartels, "evidence", by), "strength", titles, ax)


def _against_null(groups: Groups[pd.DataFrame], column: str, titles: Titles, ax: Axes | None) -> Axes:
    room = 3 * min(MOST_ROWS, max(map(len, groups.parts.values())))
    return in_panels(groups, ax, partial(_tests, column, titles), share="x", rows=room)


def _verdict(row: Any) -> str:
    if hasattr(row, "evidence"):  # of a cartel
        return f"{row.evidence}, p = {row.p_value:.3f}"
    return "a closed circle" if row.test == "closed_circle" else f"p = {row.p_value:.3f}"


def _tests(column: str, titles: Titles, groups: pd.DataFrame, ax: Axes | None) -> Axes:
    rows = groups.sort_values("p_value", kind="stable").head(MOST_ROWS)
    part = f" ({len(rows)} of {len(groups):,})" if len(rows) < len(groups) else ""
    ax = style.start(ax, titles[0] + part, titles[1], rows=3 * len(rows))
    if rows.empty:
        return style.say_empty(ax, titles[2])
    names = []
    for place, row in enumerate(rows.itertuples()):
        ax.barh(place, row.null_limit, 0.5, color=style.FAINT)
        colour = style.GOOD if row.significant else style.INK
        ax.plot(getattr(row, column), place, "o", color=colour, markersize=8)
        origin = f"trace {row.trace}, " if groups["trace"].nunique() > 1 else ""
        names.append(f"{textwrap.fill(_listed(row.members), LABEL_WIDTH)}\n{origin}{_verdict(row)}")
    style.name_rows(ax, names)
    ax.tick_params(axis="y", labelsize="small")
    keys = [style.key("significant", style.GOOD), style.key("not significant", style.INK)]
    style.legend(ax, [*keys, style.key("reached by chance", style.FAINT, "s")])
    return ax


def plot_shapley(data: SiteValues | Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """A bar a site, with its interval where it is sampled. For many traces, the values by personality."""
    groups = _split(data, "sites", "exact", by)
    ranked = {name: rows.sort_values("value", ascending=False) for name, rows in groups.parts.items()}
    for rows in ranked.values():
        if not rows["exact"].all():
            rows["reach"] = rows["high"] - rows["value"]
    titles = "What each site is worth", "Shapley value, in welfare"
    ax = comparing.by_site(Groups(ranked, groups.remark), ax, "value", *titles, reach="reach")
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    return ax


def plot_subgroups(data: SiteValues | Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """A dot a subgroup. One above the line gains more by itself than its members are credited with."""
    return in_panels(_split(data, "groups", "excess", by), ax, _subgroups)


def _subgroups(rows: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = style.start(ax, "Would a group do better alone?", "its members' Shapley values", "its gain alone")
    ax.axline((0, 0), slope=1, color=style.MUTED, linewidth=0.8)
    keys = []
    for better, name, colour in (False, "not", style.BLUE), (True, "better alone", style.BAD):
        chosen = rows[rows["better_alone"] == better]
        ax.scatter(chosen["share"], chosen["gain_alone"], s=18, color=colour, alpha=0.6, linewidths=0)
        keys.append(style.key(f"{name} ({len(chosen):,})", colour, gid=style.OWN))
    style.legend(ax, keys[::-1])
    return ax


def _split(data: SiteValues | Table, name: str, column: str, by: By) -> Groups[pd.DataFrame]:
    table = getattr(data, name) if isinstance(data, SiteValues) else data
    return split(table, wraps(shapley)(lambda traces: getattr(shapley(traces), name)), column, by)


def _listed(members: tuple[str, ...]) -> str:
    """A prefix that all share is written once: warehouse_0, 2, 5."""
    prefix = members[0].rpartition("_")[0] + "_"
    if all(name.startswith(prefix) for name in members):
        return prefix + ", ".join(name.removeprefix(prefix) for name in members)
    more = len(members) - MOST_NAMED
    return ", ".join(members[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
