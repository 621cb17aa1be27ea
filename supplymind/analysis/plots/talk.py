"""Messages, promises, beliefs and bargains. Each function takes its table, or the traces."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator

from supplymind.analysis import bargaining, speech
from supplymind.analysis.plots import style
from supplymind.analysis.plots.panels import By, Chart, grouped, parts_of, plot
from supplymind.analysis.plots.style import Keys
from supplymind.harness.episode import Traces

MOST_BARGAINS, MOST_NUMBERED = 14, 12
PRICES = {
    "counter_price": ("counter price", style.AMBER),
    "reservation_price": ("hidden floor", style.MUTED),
    "price": ("bid", style.BLUE),
}
ENDINGS = {
    "deal": ("deal", style.GOOD, "o"),
    "elsewhere": ("got elsewhere", style.INK, ">"),
    "walk_out": ("walk-out", style.BAD, "X"),
    "no_deal": ("no deal", style.MUTED, "s"),
}
TRAITS = {"price": ("price ÷ book price", style.BLUE), "inflation": ("inflation of reports", style.AMBER)}
MESSAGES = Chart("Who wrote to whom", "to", "from", "nobody wrote", "")
CLAIMS = Chart("Which claims were true", "claims and warnings", "", "nothing was claimed", "x")
PROMISES = Chart("Which promises were kept", "promises", "", "nothing was promised", "x")
BELIEFS = Chart("Stated beliefs beside the truth", "round", "", "no belief was stated", width=5, height=2.8)
BIDS = Chart("Prices within bargains", "each bargain's round", "multiple of the book price", "no bid", "y")


def plot_messages(data: pd.DataFrame | Traces, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """Who wrote to whom: how many of each sender's messages reached each seat."""
    rows, remark = grouped(data, speech.messages, "private", by)
    rows = rows.explode("to", ignore_index=True)
    shade = PowerNorm(0.5, 0, max(rows[["group", "sender", "to"]].value_counts(), default=1))
    return MESSAGES.show(parts_of(rows), remark, ax, partial(_messages, shade))


def _messages(shade: PowerNorm, ax: Axes, rows: pd.DataFrame) -> None:
    seats = sorted({*rows["sender"], *rows["to"]}, key=lambda seat: (len(seat), seat))
    counts = pd.crosstab(rows["sender"], rows["to"]).reindex(index=seats, columns=seats, fill_value=0)
    ax.imshow(counts, cmap="Blues", norm=shade, aspect="auto")
    for (row, column), count in np.ndenumerate(counts) if len(counts) <= MOST_NUMBERED else ():
        colour = "white" if shade(count) > 0.6 else style.INK
        ax.text(column, row, f"{count:,}" if count else "", ha="center", va="center", c=colour, size="small")
    style.name_rows(ax, seats)
    ax.set_xticks(range(len(seats)), map(style.plain, seats), rotation=35, ha="right")
    ax.tick_params(labelsize="small", length=0)
    ax.spines[:].set_visible(False)


@plot(speech.messages, "truth", CLAIMS)
def plot_claims(ax: Axes, rows: pd.DataFrame) -> Keys:
    """From `messages`: the claims and warnings that were true and false, by site or by personality."""
    verdicts = rows["true"].map({True: "true", False: "false"})
    return _shares(ax, _who(rows, "sender"), verdicts, {"true": style.GOOD, "false": style.BAD})


@plot(speech.promises, "fulfilled", PROMISES)
def plot_promises(ax: Axes, rows: pd.DataFrame) -> Keys:
    """Those that were kept and broken: the orchestrator's by kind, and the warehouses' of an offer."""
    names = _who(rows, "promiser").where(rows["kind"] == "offer", "orchestrator") + ": " + rows["kind"]
    return _shares(ax, names, rows["outcome"], {"kept": style.GOOD, "broken": style.BAD, "open": style.FAINT})


def _who(rows: pd.DataFrame, seat: str) -> pd.Series:
    kinds = rows["personality"]
    return rows[seat] + " (" + kinds + ")" if rows["trace"].nunique() == 1 else kinds


def _shares(ax: Axes, names: pd.Series, parts: pd.Series, colours: Mapping[str, str]) -> Keys:
    """Each bar is labelled with the share of its first part, among its first two."""
    counts = pd.crosstab(names.array, parts.array).reindex(columns=list(colours), fill_value=0)
    shares = counts.iloc[:, 0] / counts.iloc[:, :2].sum(axis=1)
    labels = ["" if np.isnan(share) else f"{share:.0%} {counts.columns[0]}" for share in shares]
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return style.stacked(ax, counts, colours, labels)


def plot_beliefs(data: pd.DataFrame | Traces, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """A panel a site, or for many traces each personality's means."""
    rows, remark = grouped(data, speech.beliefs, "believed", by)
    parts: dict[str, pd.DataFrame] = {}
    for name, part in (groups := parts_of(rows)).items():
        about = dict(list(part.groupby(_who(part, "site")))) if len(part) else {"": part}
        parts |= {f"{who}\n{name * (len(groups) > 1)}".strip(): each for who, each in about.items()}
    return BELIEFS.show(parts, remark, ax, _beliefs)


def _beliefs(ax: Axes, rows: pd.DataFrame) -> Keys:
    for trait, (words, colour) in TRAITS.items():
        means = rows[rows["trait"] == trait].groupby("round")[["believed", "truth"]].mean()
        ax.plot(means["believed"], color=colour, label=f"believed {words}")
        ax.plot(means["truth"], color=colour, linestyle="--", linewidth=1, label=f"true {words}")
    return list(ax.lines)


@plot(bargaining.bids, "bargain", BIDS)
def plot_bids(ax: Axes, rows: pd.DataFrame) -> Keys:
    """Bargains side by side: the bids, the counter prices and the hidden floor. Of many, the longest."""
    every = [bargain for _, bargain in rows.groupby(["trace", "bargain"])]
    longest = sorted(sorted(range(len(every)), key=lambda place: -len(every[place]))[:MOST_BARGAINS])
    if len(longest) < len(every):
        ax.set_title(f"{BIDS.title} ({len(longest)} of {len(every):,})", loc="left")
    for place, bargain in enumerate(every[each] for each in longest):
        places = place + 0.7 * (bargain["bid"] - (1 + rows["bid"].max()) / 2) / max(2, rows["bid"].max() - 1)
        ax.axvspan(place - 0.5, place + 0.5, color=style.FAINT, alpha=0.25 * (place % 2), linewidth=0)
        for column, (_, colour) in PRICES.items():
            ax.plot(places, bargain[column], ".-", color=colour, linewidth=1, markersize=4)
        _, colour, marker = ENDINGS[bargain["outcome"].iloc[0]]
        ax.plot(places.iloc[-1], bargain["price"].iloc[-1], marker, color=colour, markersize=6, clip_on=False)
    ax.set_xticks(range(len(longest)), [str(every[each]["round"].iloc[0]) for each in longest])
    ax.set(xlim=(-0.5, len(longest) - 0.5), ylim=(0, None))
    keys = [style.key(name, colour, ".", linestyle="-") for name, colour in PRICES.values()]
    return keys + [style.key(*ending) for ending in ENDINGS.values()]
