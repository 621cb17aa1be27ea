"""How sites bargain, report and fare. Each function takes its table, or the traces to make it from."""

from functools import partial, wraps
from itertools import cycle, takewhile

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from supplymind.analysis import bargaining, behaviour, records
from supplymind.analysis.plots import style
from supplymind.analysis.plots.comparing import By, Groups, by_site, columns_of, in_panels, split
from supplymind.analysis.plots.style import Table
from supplymind.analysis.reading import LABELS
from supplymind.game.rules.codes import TERMS

GAINS = ("fulfilled_value", "coalition_bonus")
MOST_CHAINS = 10


def plot_rewards(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """Each policy's mean reward a round, in any environment."""
    groups = split(data, records.rewards, "reward", by)
    ax = style.start(ax, f"Reward over time{groups.remark}", "round", "reward")
    keys = []
    for name, colour, rows in groups.coloured():
        if len(rows):
            ax.plot(rows.groupby("round")["reward"].mean(), color=colour)
            keys.append(style.key(name or "all", colour, "", linestyle="-"))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.legend(ax, keys)
    return ax


def plot_welfare(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """The eleven welfare terms from `rewards`, as means per episode."""
    groups = split(data, records.rewards, "reward", by)
    room = len(TERMS) * len(groups)
    ax = style.start(ax, f"Welfare terms{groups.remark}", "in an episode", rows=room * 3 // 4)
    if TERMS[0] not in next(iter(groups.parts.values())):
        return style.say_empty(ax, "no rounds of SupplyMind")
    signs = np.where(np.isin(TERMS, GAINS), 1, -1)
    for _, colour, rows, offset, height in groups.side_by_side():
        totals = rows.dropna(subset=TERMS[0]).groupby("trace")[list(TERMS)].sum().mean() * signs
        colours = colour if len(groups) > 1 else np.where(signs > 0, style.GOOD, style.BAD)
        bars = ax.barh(np.arange(len(TERMS)) + offset, totals, height, color=colours)
        size = "x-small" if len(groups) > 1 else "small"
        ax.bar_label(bars, [f"{total:z,.0f}" for total in totals], padding=3, fontsize=size)
    ax.margins(x=0.18)
    ax.xaxis.set_major_locator(MaxNLocator(4))
    style.name_rows(ax, TERMS)
    style.legend(ax, groups.keys() if len(groups) > 1 else [])
    return ax


def plot_trust(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """From `sites`: a line a site, or for many traces each personality's mean."""
    return in_panels(split(data, records.sites, "trust", by), ax, _trust)


def _trust(rows: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = style.start(ax, "Trust in the orchestrator", "round", "trust")
    lines = ["personality", "site"] if rows["trace"].nunique() == 1 else ["personality"]
    for (personality, *_), group in rows.groupby(lines):
        ax.plot(group.groupby("round")["trust"].mean(), color=style.colour_of(personality))
    ax.set_ylim(0, 1.02)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.legend(ax, style.personality_keys(rows["personality"]))
    return ax


def plot_reciprocity(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """A dot for each two sites. On the line, as much came back as was given."""
    return in_panels(split(data, behaviour.reciprocity, "returned", by), ax, _reciprocity)


def _reciprocity(rows: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = style.start(ax, "Reciprocity", "given, at book prices", "returned")
    if rows.empty:
        return style.say_empty(ax, "no sites traded")
    overall = 2 * rows["returned"].sum() / (rows["given"] + rows["returned"]).sum()
    ax.set_title(f"Reciprocity: {overall:.0%} of trade went both ways", loc="left")
    ax.axline((0, 0), slope=1, color=style.MUTED, linewidth=0.8)
    colours = list(map(style.colour_of, rows["personality"]))
    ax.scatter(rows["given"], rows["returned"], s=20, c=colours, alpha=0.65, linewidths=0)
    style.legend(ax, style.personality_keys(rows["personality"]))
    return ax


def plot_free_riding(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """A bar a site, or for many traces the spread by personality."""
    groups = split(data, behaviour.free_riding, "free_riding", by)
    ax = by_site(groups, ax, "free_riding", "Free riding", "from only giving (−1) to only receiving (1)")
    ax.axvline(0, color=style.FAINT, linewidth=0.8, zorder=0)
    ax.set_xlim(-1.05, 1.05)
    return ax


def plot_competition(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """For stock in contests: what each personality requested, truly lacked and received."""
    return in_panels(split(data, behaviour.competition, "rivals", by), ax, _competition, share="x")


def _competition(rows: pd.DataFrame, ax: Axes | None) -> Axes:
    rows = rows.dropna(subset="short")
    ax = style.start(ax, "Competition for the same stock", "units, as a mean over contests")
    if rows.empty:
        return style.say_empty(ax, "no stock was contested")
    parts = {"requested": style.FAINT, "short": style.AMBER, "received": style.BLUE}
    means, keys = rows.groupby("personality")[list(parts)].mean().astype(float), []
    for step, (column, colour) in enumerate(parts.items()):
        bars = ax.barh(np.arange(len(means)) + 0.26 * (step - 1), means[column], 0.24, color=colour)
        ax.bar_label(bars, fmt="%.1f", padding=3, fontsize="small")
        keys.append(style.key("short right now" if column == "short" else column, colour, "s"))
    ax.margins(x=0.1)
    style.name_rows(ax, means.index)
    style.legend(ax, keys)
    return ax


def plot_acceptance(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """The rate against the price, with 95% intervals: a line a personality, or as its table is grouped."""
    panels = columns_of(by)
    if isinstance(data, pd.DataFrame) and set(_grouped_by(data)) <= set(LABELS):
        panels = []  # its lines are the policies already
    compute = wraps(bargaining.acceptance)(partial(bargaining.acceptance, by=[*panels, "personality"]))
    groups = split(data, compute, "price_from", panels)
    if "policy" in next(iter(groups.parts.values())):
        groups = Groups(groups.parts, "")
    return in_panels(groups, ax, lambda rows, ax: _acceptance(rows.drop(columns=panels, errors="ignore"), ax))


def _grouped_by(acceptance: pd.DataFrame) -> list[str]:
    return list(takewhile(lambda column: column != "price_from", acceptance))


def _acceptance(rows: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = style.start(ax, "Who accepts at what price", "price, as a multiple of the book price", "accepted")
    if rows.empty:
        return style.say_empty(ax, "no site was asked to give")
    by, colours, keys = _grouped_by(rows), cycle(style.GROUP_COLOURS), []
    for values, group in rows.groupby(by, dropna=False) if by else [(("all",), rows)]:
        colour = style.colour_of(values[0]) if by == ["personality"] else next(colours)
        ax.plot(group["mean_price"], group["rate"], color=colour, linewidth=1)
        sizes = 8 + 90 * group["asked"] / rows["asked"].max()
        ax.scatter(group["mean_price"], group["rate"], s=sizes, color=colour, clip_on=False)
        ax.vlines(group["mean_price"], group["low"], group["high"], color=colour, alpha=0.35)
        keys.append(style.key(", ".join(map(str, values)), colour))
    ax.set(xlim=(0, None), ylim=(-0.02, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    style.legend(ax, keys)
    return ax


def plot_honesty(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """A bar a site, or for many traces the spread by personality."""
    groups = split(data, behaviour.honesty, "inflation", by)
    ax = by_site(groups, ax, "inflation", "Honesty of reports", "reported need beyond the true need")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def plot_service(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """A bar a site, or for many traces the spread by personality."""
    ax = by_site(split(data, behaviour.service, "lost", by), ax, "fill_rate", "Service", "fill rate")
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def plot_inequality(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """A dot a trace, and each policy's mean."""
    groups = split(data, behaviour.inequality, "gini", by)
    ax = style.start(ax, f"Inequality of service{groups.remark}", "Gini coefficient of the sites' fill rates")
    if all(rows["gini"].isna().all() for rows in groups.parts.values()):
        return style.say_empty(ax, "nothing to show in these rounds")
    for place, (_, colour, rows) in enumerate(groups.coloured()):
        style.dots(ax, rows.dropna(subset="gini"), "gini", place, 0.22, colour)
    style.name_rows(ax, groups.parts)
    ax.set_xlim(left=0)
    return ax


def plot_negotiations(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """The commonest chains, by the personality of the site that was asked."""
    return in_panels(split(data, bargaining.negotiations, "chain", by), ax, _negotiations)


def _negotiations(rows: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = style.start(ax, "From offer to deal", "negotiations")
    if rows.empty:
        return style.say_empty(ax, "no deal was proposed")
    common = list(rows["chain"].value_counts().index[:MOST_CHAINS])
    chains = rows["chain"].where(rows["chain"].isin(common), "others")
    counts = rows.groupby([chains, "personality"]).size().unstack(fill_value=0)
    counts = counts.loc[[chain for chain in (*common, "others") if chain in counts.index]]
    ax.tick_params(axis="y", labelsize="small")
    totals = [f"{total:,}" for total in counts.sum(axis=1)]
    return style.stacked(ax, counts, {name: style.colour_of(name) for name in counts}, totals)
