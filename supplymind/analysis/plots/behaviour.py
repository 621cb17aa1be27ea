"""How sites bargain, report and fare. Each function takes its table, or the traces to make it from."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from supplymind.analysis import bargaining, conduct, records
from supplymind.analysis.plots import style
from supplymind.analysis.plots.style import Table
from supplymind.game.rules.codes import TERMS

GAINS = ("fulfilled_value", "coalition_bonus")
MOST_CHAINS = 10


def plot_rewards(data: Table, *, ax: Axes | None = None) -> Axes:
    """Each policy's mean reward a round, in any environment."""
    rows = style.naming_policies(style.as_table(data, records.rewards, "reward"))
    ax = style.start(ax, "Reward over time", "round", "reward")
    keys = []
    for index, (policy, group) in enumerate(rows.groupby("policy", sort=False)):
        ax.plot(group.groupby("round")["reward"].mean(), color=f"C{index}")
        keys.append(style.key(policy, f"C{index}", "", linestyle="-"))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.legend(ax, keys)
    return ax


def plot_welfare(data: Table, *, ax: Axes | None = None) -> Axes:
    """The eleven welfare terms from `rewards`, as means per episode."""
    rows = style.as_table(data, records.rewards, "reward")
    ax = style.start(ax, "Welfare terms", "in an episode")
    if TERMS[0] not in rows:
        return style.say_empty(ax, "no rounds of SupplyMind")
    signs = np.where(np.isin(TERMS, GAINS), 1, -1)
    totals = rows.dropna(subset=TERMS[0]).groupby("trace")[list(TERMS)].sum().mean() * signs
    bars = ax.barh(range(len(TERMS)), totals, 0.7, color=np.where(signs > 0, style.GOOD, style.BAD))
    ax.bar_label(bars, [f"{total:z,.0f}" for total in totals], padding=3, fontsize="small")
    ax.margins(x=0.18)
    style.name_rows(ax, TERMS)
    return ax


def plot_trust(data: Table, *, ax: Axes | None = None) -> Axes:
    """From `sites`: a line a site, or for many traces each personality's mean."""
    rows = style.as_table(data, records.sites, "trust")
    ax = style.start(ax, "Trust in the orchestrator", "round", "trust")
    lines = ["personality", "site"] if rows["trace"].nunique() == 1 else ["personality"]
    for (personality, *_), group in rows.groupby(lines):
        ax.plot(group.groupby("round")["trust"].mean(), color=style.colour_of(personality))
    ax.set_ylim(0, 1.02)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.legend(ax, style.personality_keys(rows["personality"]))
    return ax


def plot_reciprocity(data: Table, *, ax: Axes | None = None) -> Axes:
    """A dot for each two sites. On the line, as much came back as was given."""
    rows = style.as_table(data, conduct.reciprocity, "returned")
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


def plot_free_riding(data: Table, *, ax: Axes | None = None) -> Axes:
    """A bar a site, or for many traces the spread by personality."""
    rows = style.as_table(data, conduct.free_riding, "free_riding")
    ax = style.start(
        ax, "Free riding", "from only giving (−1) to only receiving (1)", rows=style.count_bars(rows)
    )
    ax.axvline(0, color=style.FAINT, linewidth=0.8, zorder=0)
    ax.set_xlim(-1.05, 1.05)
    return style.by_site(ax, rows, "free_riding")


def plot_competition(data: Table, *, ax: Axes | None = None) -> Axes:
    """For stock in contests: what each personality requested, truly lacked and received."""
    rows = style.as_table(data, conduct.competition, "rivals").dropna(subset="short")
    ax = style.start(ax, "Competition for the same stock", "units, as a mean over contests")
    if rows.empty:
        return style.say_empty(ax, "no stock was contested")
    parts = {"requested": style.FAINT, "short": style.AMBER, "received": style.BLUE}
    means = rows.groupby("personality")[list(parts)].mean()
    for step, (column, colour) in enumerate(parts.items()):
        bars = ax.barh(
            np.arange(len(means)) + 0.26 * (step - 1), means[column].astype(float), 0.24, color=colour
        )
        ax.bar_label(bars, fmt="%.1f", padding=3, fontsize="small")
    ax.margins(x=0.1)
    style.name_rows(ax, means.index)
    names = ("requested", "short right now", "received")
    style.legend(
        ax, [style.key(name, colour, "s") for name, colour in zip(names, parts.values(), strict=True)]
    )
    return ax


def plot_acceptance(data: Table, *, ax: Axes | None = None) -> Axes:
    """The rate against the price, with 95% intervals: a line for each value of `by`."""
    rows = style.naming_policies(style.as_table(data, bargaining.acceptance, "price_from"))
    ax = style.start(ax, "Who accepts at what price", "price, as a multiple of the book price", "accepted")
    if rows.empty:
        return style.say_empty(ax, "no site was asked to give")
    by, keys = list(rows.columns[: rows.columns.get_loc("price_from")]), []
    for index, (values, group) in enumerate(rows.groupby(by, dropna=False) if by else [(("all",), rows)]):
        colour = style.colour_of(values[0]) if by == ["personality"] else f"C{index}"
        ax.plot(group["mean_price"], group["rate"], color=colour, linewidth=1)
        sizes = 8 + 90 * group["asked"] / rows["asked"].max()
        ax.scatter(group["mean_price"], group["rate"], s=sizes, color=colour, clip_on=False)
        ax.vlines(group["mean_price"], group["low"], group["high"], color=colour, alpha=0.35)
        keys.append(style.key(", ".join(map(str, values)), colour))
    ax.set(xlim=(0, None), ylim=(-0.02, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    style.legend(ax, keys)
    return ax


def plot_honesty(data: Table, *, ax: Axes | None = None) -> Axes:
    """A bar a site, or for many traces the spread by personality."""
    rows = style.as_table(data, conduct.honesty, "inflation")
    ax = style.start(
        ax, "Honesty of reports", "reported need beyond the true need", rows=style.count_bars(rows)
    )
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return style.by_site(ax, rows, "inflation")


def plot_service(data: Table, *, ax: Axes | None = None) -> Axes:
    """A bar a site, or for many traces the spread by personality."""
    rows = style.as_table(data, conduct.service, "lost")
    ax = style.start(ax, "Service", "fill rate", rows=style.count_bars(rows))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return style.by_site(ax, rows, "fill_rate")


def plot_inequality(data: Table, *, ax: Axes | None = None) -> Axes:
    """A dot a trace, and each policy's mean."""
    rows = style.naming_policies(style.as_table(data, conduct.inequality, "gini"))
    ax = style.start(ax, "Inequality of service", "Gini coefficient of the sites' fill rates")
    style.spread(ax, rows, "gini", by="policy").set_xlim(left=0)
    return ax


def plot_negotiations(data: Table, *, ax: Axes | None = None) -> Axes:
    """The commonest chains, by the personality of the site that was asked."""
    rows = style.as_table(data, bargaining.negotiations, "chain")
    ax = style.start(ax, "From offer to deal", "negotiations")
    if rows.empty:
        return style.say_empty(ax, "no deal was proposed")
    common = list(rows["chain"].value_counts().index[:MOST_CHAINS])
    chains = rows["chain"].where(rows["chain"].isin(common), "others")
    counts = rows.groupby([chains, "personality"]).size().unstack(fill_value=0)
    counts = counts.loc[common + ["others"] * (len(counts) > len(common))]
    ends = counts.cumsum(axis=1)
    for name in counts:
        bars = ax.barh(
            range(len(counts)), counts[name], 0.7, ends[name] - counts[name], color=style.colour_of(name)
        )
    ax.bar_label(bars, [f"{total:,}" for total in counts.sum(axis=1)], padding=3, fontsize="small")
    ax.set_xlim(0, 1.15 * ends.to_numpy().max())
    style.name_rows(ax, counts.index)
    ax.tick_params(axis="y", labelsize="small")
    style.legend(ax, style.personality_keys(counts))
    return ax
