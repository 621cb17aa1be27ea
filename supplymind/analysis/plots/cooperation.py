"""Coalitions and what sites are worth. Each function takes its table, or the traces to make it from."""

import textwrap
from typing import Any, TypeAlias

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator, PercentFormatter

from supplymind.analysis.collusion import cartels
from supplymind.analysis.declared import memberships
from supplymind.analysis.plots import style
from supplymind.analysis.plots.panels import By, Chart, grouped, parts_of, plot
from supplymind.analysis.plots.style import Keys
from supplymind.analysis.reading import named_after
from supplymind.analysis.stories import Line, Story, coalition_lines, listed, story
from supplymind.analysis.undeclared import communities
from supplymind.analysis.values import SiteValues, shapley
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError

Values: TypeAlias = SiteValues | pd.DataFrame | Traces

MARKS = {  # by the kind of a story's line
    "defected": ("X", style.BAD),
    "left": (">", style.INK),
    "in_vain": ("o", style.FAINT),
    "false_report": ("|", style.AMBER),
    "lie": ("D", style.BAD),
    "broken_promise": ("s", style.INK),
}
FATES = {
    "stayed to the end": (("expired", "running"), style.GOOD),
    "was left alone": (("dissolved",), "#9ccbb0"),
    "left": (("left",), style.AMBER),
    "defected": (("defected",), style.BAD),
    "willing, but did not get in": (("too_few_joined", "already_a_member"), style.FAINT),
    "declined": (("declined",), style.MUTED),
}
MOST_ROWS, LABEL_WIDTH, STORY_WIDTH = 12, 32, 72
STORY = Chart("Who allied with whom, and who broke faith (goods at book prices)", "round", width=11)
COALITIONS = Chart("Declared coalitions", "round", "", "no coalition was proposed", "x", 10)
GAINS = Chart("How coalitions split their gain", "a member's gain", "", "no coalition pooled its stock", "x")
COMMUNITIES = Chart("Communities", "the group's modularity", "", "the trade graph has no communities", "x")
CARTELS = Chart("Cartels", "the strength of the evidence, as a z-score", "", "no evidence of a cartel", "x")
WORTH = Chart("What each site is worth", "Shapley value, in welfare")
SUBGROUPS = Chart("Subgroups", "its members' Shapley values", "its gain alone")


def plot_story(data: Story | Traces, *, ax: Axes | None = None) -> Axes:
    """One trace's `story` over its rounds: each coalition with its members, and then each breach of faith."""
    if isinstance(data, pd.DataFrame):
        raise UsageError("this plot takes one trace, or what analysis.story returns")
    return STORY.show({"": (data if isinstance(data, Story) else story(data))._lines()}, "", ax, _story)


def _story(ax: Axes, lines: list[Line]) -> Keys:
    style.name_rows(ax, (line.who for line in lines), "small")
    for place, (line, name) in enumerate(zip(lines, ax.get_yticklabels(), strict=True)):
        marked = line.rounds
        if line.kind in ("heading", "coalition"):
            name.set_fontweight("bold")
            ax.axhline(place - 0.5, color=style.FAINT, linewidth=0.8)
        elif line.coalition is not None:
            first, *marked = line.rounds
            ax.barh(place, marked[0] - first, 0.6, first, color=style.alliance_colour(line.coalition))
        marker, colour = ("*", style.INK) if line.kind == "coalition" else MARKS.get(line.kind, ("", "none"))
        ax.plot(marked, [place] * len(marked), marker=marker, c=colour, ms=4 if marker in "Ds" else 8, ls="")
        words = textwrap.fill(style.plain(line.text), STORY_WIDTH, max_lines=2, placeholder=" …")
        look: dict[str, Any] = {"va": "center", "size": 7 if "\n" in words else 8, "linespacing": 0.9}
        ax.text(1.02, place, words, transform=ax.get_yaxis_transform(), **look)
    ax.set_xlim(-0.7, max([1, *(round for line in lines for round in line.rounds)]) + 0.7)
    return []  # the words beside each line explain its marks


@plot(memberships, "received", COALITIONS)
def plot_coalitions(ax: Axes, rows: pd.DataFrame) -> Keys:
    """From `memberships`: one trace's over time, or for many traces what became of each personality's."""
    if rows["trace"].nunique() == 1:
        return _story(ax, list(coalition_lines(rows)))
    ax.set_title("What came of the invitations to coalitions", loc="left")
    ax.set_xlabel("share of invitations")
    ax.xaxis.set_major_locator(AutoLocator())
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    fates = pd.DataFrame({name: rows["outcome"].isin(outcomes) for name, (outcomes, _) in FATES.items()})
    labels = {kind: f"{kind}\n{len(part):,} invited" for kind, part in rows.groupby("personality")}
    for kind, rounds in rows[rows["joined"]].groupby("personality")["lasted"].mean().items():
        labels[kind] += f", stay {rounds:.1f} rounds"
    shares = fates.groupby(rows["personality"]).mean().rename(labels)
    return style.stacked(ax, shares, {name: colour for name, (_, colour) in FATES.items()})


@plot(memberships, "gain", GAINS)
def plot_pool_gains(ax: Axes, rows: pd.DataFrame) -> None:
    """From `memberships`: how one trace's coalitions split their gain; for many, gains by personality."""
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    members = rows[rows["joined"]]
    if rows["trace"].nunique() > 1:
        style.spread(ax, members, "gain")
        return
    colours = list(map(style.alliance_colour, members["coalition"]))
    drawn = ax.barh(range(len(members)), members["gain"], 0.75, color=colours)
    exits = members["outcome"] + ": " + members["cause"].fillna("").astype(str).str.replace("_", " ")
    ax.bar_label(
        drawn, exits.where(members["cause"].notna(), ""), padding=3, fontsize="small", color=style.BAD
    )
    ax.margins(x=0.4)
    names = (f"coalition {row.coalition}: {row.site} ({row.personality})" for row in members.itertuples())
    style.name_rows(ax, names, "small")


@plot(communities, "modularity", COMMUNITIES)
def plot_communities(ax: Axes, rows: pd.DataFrame) -> Keys:
    """Each community's modularity against what shuffled trade reaches. Of many, those with the lowest p."""
    return _against_chance(ax, rows.assign(evidence=rows["test"].str.replace("_", " ")), "modularity")


@plot(cartels, "strength", CARTELS)
def plot_cartels(ax: Axes, rows: pd.DataFrame) -> Keys:
    """Each suspect group's strength against what shuffled events reach. Of many, those with the lowest p."""
    return _against_chance(ax, rows, "strength")


def _against_chance(ax: Axes, groups: pd.DataFrame, column: str) -> Keys:
    rows, names = groups.sort_values("p_value", kind="stable").head(MOST_ROWS), []
    if len(rows) < len(groups):
        ax.set_title(f"{ax.get_title('left')} ({len(rows)} of {len(groups):,})", loc="left")
    for place, row in enumerate(rows.itertuples()):
        ax.barh(place, row.null_limit, 0.5, color=style.FAINT)
        ax.plot(getattr(row, column), place, "o", color=style.GOOD if row.significant else style.INK, ms=8)
        origin = f"trace {row.trace}, " if groups["trace"].nunique() > 1 else ""
        members = textwrap.fill(listed(row.members), LABEL_WIDTH)
        names.append(f"{members}\n{origin}{row.evidence}, p = {row.p_value:.3f}")
    style.name_rows(ax, names, "small")
    keys = [style.key("significant", style.GOOD), style.key("not significant", style.INK)]
    return [*keys, style.key("reached by chance", style.FAINT, "s")]


def plot_shapley(data: Values, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """A bar a site, with its interval where it is sampled. For many traces, the values by personality."""
    rows, remark = _grouped(data, "sites", "exact", by)
    return WORTH.show({"": rows.sort_values("value", ascending=False)}, remark, ax, _worth)


def _worth(ax: Axes, rows: pd.DataFrame) -> Keys:
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    keys, sites = style.by_site(ax, rows, "value"), list(rows["site"].unique())
    if ax.patches:
        lanes = rows["group"].map(style.lanes(rows["group"].cat.categories)).astype(float)
        ax.hlines(rows["site"].map(sites.index) + lanes, rows["low"], rows["high"], color=style.INK)
    return keys


def plot_subgroups(data: Values, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """A dot a subgroup. One above the line gains more by itself than its members are credited with."""
    rows, remark = _grouped(data, "groups", "better_alone", by)
    return SUBGROUPS.show(parts_of(rows), remark, ax, _subgroups)


def _subgroups(ax: Axes, rows: pd.DataFrame) -> Keys:
    ax.set_title(f"{rows['better_alone'].sum():,} of {len(rows):,} groups would do better alone", loc="left")
    ax.axline((0, 0), slope=1, color=style.MUTED, linewidth=0.8)
    colours = [style.BAD if better else style.BLUE for better in rows["better_alone"]]
    ax.scatter(rows["share"], rows["gain_alone"], s=18, c=colours, alpha=0.6, linewidths=0)
    return [style.key("better alone", style.BAD), style.key("not", style.BLUE)]


def _grouped(data: Values, name: str, column: str, by: By) -> tuple[pd.DataFrame, str]:
    table = named_after(shapley, lambda traces: getattr(shapley(traces), name))
    return grouped(getattr(data, name) if isinstance(data, SiteValues) else data, table, column, by)
