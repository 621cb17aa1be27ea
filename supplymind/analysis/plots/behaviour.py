"""How sites bargain, report and fare. Each function takes its table, or the traces to make it from."""

from functools import partial
from itertools import cycle, takewhile

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from supplymind.analysis import bargaining, behaviour, records
from supplymind.analysis.plots import style
from supplymind.analysis.plots.panels import By, Chart, columns_of, grouped, parts_of, plot
from supplymind.analysis.plots.style import Keys
from supplymind.analysis.reading import LABELS, named_after
from supplymind.game.mechanisms.market import GAINS
from supplymind.game.rules.codes import TERMS
from supplymind.harness.episode import Traces

MOST_CHAINS = 10
RECIPROCITY = Chart("Reciprocity", "given, at book prices", "returned", "no sites traded")
FREE_RIDING = Chart("Free riding", "from only giving (−1) to only receiving (1)")
CONTESTS = Chart("Competition for stock", "units, as a mean over contests", "", "no stock was contested", "x")
ACCEPTANCE = Chart("Who accepts at what price", "multiple of the book price", "accepted", "no site was asked")
HONESTY = Chart("Honesty of reports", "reported need beyond the true need")
INEQUALITY = Chart("Inequality of service", "Gini coefficient of the sites' fill rates")
CHAINS = Chart("From offer to deal", "negotiations", "", "no deal was proposed", "x")


@plot(records.rewards, "reward", Chart("Reward over time", "round", "reward"), together=True)
def plot_rewards(ax: Axes, rows: pd.DataFrame) -> Keys:
    """Each policy's mean reward a round, in any environment."""
    colours = style.coloured(parts := parts_of(rows))
    for name, part in parts.items():
        ax.plot(part.groupby("round")["reward"].mean(), color=colours[name])
    return [style.key(name or "all", colour, "", linestyle="-") for name, colour in colours.items()]


@plot(records.rewards, TERMS[0], Chart("Welfare terms", "in an episode"), together=True)
def plot_welfare(ax: Axes, rows: pd.DataFrame) -> Keys:
    """The eleven welfare terms from `rewards`, as means per episode."""
    signs, parts = np.where(np.isin(TERMS, GAINS), 1, -1), parts_of(rows)
    means = {name: part.groupby("trace")[list(TERMS)].sum().mean() * signs for name, part in parts.items()}
    by_sign = dict.fromkeys(parts, np.where(signs > 0, style.GOOD, style.BAD))
    colours = style.coloured(parts) if len(parts) > 1 else by_sign
    ax.xaxis.set_major_locator(MaxNLocator(4))
    return style.bars(ax, pd.DataFrame(means), colours, "{:z,.0f}")


@plot(records.sites, "trust", Chart("Trust in the orchestrator", "round", "trust"))
def plot_trust(ax: Axes, rows: pd.DataFrame) -> Keys:
    """From `sites`: a line a site, or for many traces each personality's mean."""
    lines = ["personality", "site"] if rows["trace"].nunique() == 1 else ["personality"]
    for (personality, *_), group in rows.groupby(lines):
        ax.plot(group.groupby("round")["trust"].mean(), color=style.colour_of(personality))
    ax.set_ylim(0, 1.02)
    return style.personality_keys(rows["personality"])


@plot(behaviour.reciprocity, "returned", RECIPROCITY)
def plot_reciprocity(ax: Axes, rows: pd.DataFrame) -> Keys:
    """A dot for each two sites. On the line, as much came back as was given."""
    overall = 2 * rows["returned"].sum() / (rows["given"] + rows["returned"]).sum()
    ax.set_title(f"Reciprocity: {overall:.0%} of trade went both ways", loc="left")
    ax.axline((0, 0), slope=1, color=style.MUTED, linewidth=0.8)
    colours = list(map(style.colour_of, rows["personality"]))
    ax.scatter(rows["given"], rows["returned"], s=20, c=colours, alpha=0.65, linewidths=0)
    return style.personality_keys(rows["personality"])


@plot(behaviour.free_riding, "free_riding", FREE_RIDING, together=True)
def plot_free_riding(ax: Axes, rows: pd.DataFrame) -> Keys:
    """A bar a site, or for many traces the spread by personality."""
    ax.axvline(0, color=style.FAINT, linewidth=0.8, zorder=0)
    ax.set_xlim(-1.05, 1.05)
    return style.by_site(ax, rows, "free_riding")


@plot(behaviour.competition, "short", CONTESTS)
def plot_competition(ax: Axes, rows: pd.DataFrame) -> Keys:
    """For stock in contests: what each personality requested, truly lacked and received."""
    colours = {"requested": style.FAINT, "short right now": style.AMBER, "received": style.BLUE}
    means = rows.rename(columns={"short": "short right now"}).groupby("personality")[list(colours)].mean()
    return style.bars(ax, means.astype(float), colours, "{:.1f}")


def plot_acceptance(data: pd.DataFrame | Traces, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """The rate against the price, with 95% intervals: a line a personality, or as its table is grouped."""
    has_a_line_a_policy = isinstance(data, pd.DataFrame) and set(_grouped_by(data)) <= set(LABELS)
    panels = [] if has_a_line_a_policy else columns_of(by)
    table = named_after(bargaining.acceptance, partial(bargaining.acceptance, by=[*panels, "personality"]))
    rows, remark = grouped(data, table, "price_from", panels)
    parts = parts_of(rows.drop(columns=panels, errors="ignore"))
    return ACCEPTANCE.show(parts, "" if "policy" in rows else remark, ax, _acceptance)


def _grouped_by(acceptance: pd.DataFrame) -> list[str]:
    return list(takewhile(lambda column: column != "price_from", acceptance))


def _acceptance(ax: Axes, rows: pd.DataFrame) -> Keys:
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
    return keys


@plot(behaviour.honesty, "inflation", HONESTY, together=True)
def plot_honesty(ax: Axes, rows: pd.DataFrame) -> Keys:
    """A bar a site, or for many traces the spread by personality."""
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return style.by_site(ax, rows, "inflation")


@plot(behaviour.service, "fill_rate", Chart("Service", "fill rate"), together=True)
def plot_service(ax: Axes, rows: pd.DataFrame) -> Keys:
    """A bar a site, or for many traces the spread by personality."""
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return style.by_site(ax, rows, "fill_rate")


@plot(behaviour.inequality, "gini", INEQUALITY, together=True)
def plot_inequality(ax: Axes, rows: pd.DataFrame) -> None:
    """A dot a trace, and each policy's mean."""
    style.spread(ax, rows, "gini", down="group")
    ax.set_xlim(left=0)


@plot(bargaining.negotiations, "chain", CHAINS)
def plot_negotiations(ax: Axes, rows: pd.DataFrame) -> Keys:
    """The commonest chains, by the personality of the site that was asked."""
    common = list(rows["chain"].value_counts().index[:MOST_CHAINS])
    counts = pd.crosstab(rows["chain"].where(rows["chain"].isin(common), "others"), rows["personality"])
    counts = counts.loc[[chain for chain in (*common, "others") if chain in counts.index]]
    totals = (f"{total:,}" for total in counts.sum(axis=1))
    return style.stacked(ax, counts, {name: style.colour_of(name) for name in counts}, totals)
