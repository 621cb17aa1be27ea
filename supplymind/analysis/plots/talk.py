"""Messages, promises, bargains and pools. Each function takes its table, or the traces."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator

from supplymind.analysis import bargaining, declared, speech
from supplymind.analysis.plots import style
from supplymind.analysis.plots.comparing import By, in_panels, split
from supplymind.analysis.plots.cooperation import ALLIANCES
from supplymind.analysis.plots.style import Table

MOST_BARGAINS, MOST_NUMBERED = 14, 12
PRICES = {
    "counter_price": ("counter price", style.AMBER),
    "reservation_price": ("hidden floor", style.MUTED),
    "price": ("bid", style.BLUE),
}
ENDINGS = {
    "deal": ("deal", "o", style.GOOD),
    "elsewhere": ("got elsewhere", ">", style.INK),
    "walk_out": ("walk-out", "X", style.BAD),
    "no_deal": ("no deal", "s", style.MUTED),
}


def plot_messages(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """Who wrote to whom: how many of each sender's messages reached each seat."""
    groups = split(data, speech.messages, "private", by)
    counts = [len(rows) and _counts(rows).to_numpy().max() for rows in groups.parts.values()]
    return in_panels(groups, ax, lambda rows, ax: _messages(rows, max(counts), ax), share="")


def _counts(rows: pd.DataFrame) -> pd.DataFrame:
    counts = rows.explode("to").groupby(["sender", "to"]).size().unstack(fill_value=0)
    seats = sorted({*counts.index, *counts.columns}, key=lambda seat: (len(seat), seat))
    return counts.reindex(index=seats, columns=seats, fill_value=0)


def _messages(rows: pd.DataFrame, most: int, ax: Axes | None) -> Axes:
    ax = style.start(ax, "Who wrote to whom", "to", "from")
    if rows.empty:
        return style.say_empty(ax, "nobody wrote")
    counts = _counts(rows)
    shade = PowerNorm(0.5, 0, most)
    ax.imshow(counts, cmap="Blues", norm=shade, aspect="auto")
    for (row, column), count in np.ndenumerate(counts) if len(counts) <= MOST_NUMBERED else ():
        colour = "white" if shade(count) > 0.6 else style.INK
        label = f"{count:,}" if count else ""
        ax.text(column, row, label, ha="center", va="center", color=colour, size="small")
    style.name_rows(ax, counts.index)
    ax.set_xticks(range(len(counts)), map(style.plain, counts), rotation=35, ha="right")
    ax.tick_params(labelsize="small", length=0)
    ax.spines[:].set_visible(False)
    return ax


def plot_claims(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """From `messages`: the claims and warnings that were true and false, by site or by personality."""
    return in_panels(split(data, speech.messages, "private", by), ax, _claims, share="x")


def _claims(rows: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = style.start(ax, "Which claims were true", "claims and warnings")
    rows = rows.dropna(subset="true")
    if rows.empty:
        return style.say_empty(ax, "nothing was claimed")
    verdicts = rows["true"].map({True: "true", False: "false"})
    return _stacked(ax, _who(rows, "sender"), verdicts, {"true": style.GOOD, "false": style.BAD})


def plot_promises(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """Those that were kept and broken: the orchestrator's by kind, and the warehouses' of an offer."""
    return in_panels(split(data, speech.promises, "fulfilled", by), ax, _promises, share="x")


def _promises(rows: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = style.start(ax, "Which promises were kept", "promises")
    if rows.empty:
        return style.say_empty(ax, "nothing was promised")
    names = _who(rows, "promiser").where(rows["kind"] == "offer", "orchestrator") + ": " + rows["kind"]
    colours = {"kept": style.GOOD, "broken": style.BAD, "open": style.FAINT}
    return _stacked(ax, names, rows["outcome"], colours)


def _who(rows: pd.DataFrame, seat: str) -> pd.Series:
    kinds = rows["personality"]
    return rows[seat] + " (" + kinds + ")" if rows["trace"].nunique() == 1 else kinds


def _stacked(ax: Axes, names: pd.Series, parts: pd.Series, colours: Mapping[str, str]) -> Axes:
    """Each bar is labelled with the share of its first part, among its first two."""
    counts = parts.groupby([names, parts]).size().unstack(fill_value=0).reindex(columns=colours, fill_value=0)
    shares = counts.iloc[:, 0] / counts.iloc[:, :2].sum(axis=1)
    labels = ["" if np.isnan(share) else f"{share:.0%} {counts.columns[0]}" for share in shares]
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return style.stacked(ax, counts, colours, labels)


def plot_bids(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """Bargains side by side: the bids, the counter prices and the hidden floor. Of many, the longest."""
    return in_panels(split(data, bargaining.bids, "bargain", by), ax, _bids, share="y")


def _bids(rows: pd.DataFrame, ax: Axes | None) -> Axes:
    every = [bargain for _, bargain in rows.groupby(["trace", "bargain"])]
    longest = sorted(sorted(range(len(every)), key=lambda place: -len(every[place]))[:MOST_BARGAINS])
    part = f" ({len(longest)} of {len(every):,})" if len(longest) < len(every) else ""
    title = f"Prices within bargains{part}"
    ax = style.start(ax, title, "each bargain's round", "multiple of the book price")
    if rows.empty:
        return style.say_empty(ax, "no site was asked to give")
    for place, bargain in enumerate(every[each] for each in longest):
        places = place + 0.7 * (bargain["bid"] - (1 + rows["bid"].max()) / 2) / max(2, rows["bid"].max() - 1)
        ax.axvspan(place - 0.5, place + 0.5, color=style.FAINT, alpha=0.25 * (place % 2), linewidth=0)
        for column, (_, colour) in PRICES.items():
            ax.plot(places, bargain[column], ".-", color=colour, linewidth=1, markersize=4)
        _, marker, colour = ENDINGS[bargain["outcome"].iloc[0]]
        ax.plot(places.iloc[-1], bargain["price"].iloc[-1], marker, color=colour, markersize=6, clip_on=False)
    ax.set_xticks(range(len(longest)), [str(every[each]["round"].iloc[0]) for each in longest])
    ax.set(xlim=(-0.5, len(longest) - 0.5), ylim=(0, None))
    keys = [style.key(name, colour, ".", linestyle="-") for name, colour in PRICES.values()]
    style.legend(ax, keys + [style.key(name, colour, marker) for name, marker, colour in ENDINGS.values()])
    return ax


def plot_pool_gains(data: Table, *, by: By = "policy", ax: Axes | None = None) -> Axes:
    """From `memberships`: how one trace's coalitions split their gain; for many, gains by personality."""
    groups = split(data, declared.memberships, "earned", by)
    parts = groups.parts.values()
    are_single = all(rows["trace"].nunique() <= 1 for rows in parts)
    room = max(rows["joined"].sum() + rows["coalition"].nunique() for rows in parts) if are_single else 0
    return in_panels(groups, ax, lambda rows, ax: _gains(rows, are_single, room, ax), share="x", rows=room)


def _gains(rows: pd.DataFrame, is_single: bool, room: int, ax: Axes | None) -> Axes:
    ax = style.start(ax, "How coalitions split their gain", "a member's gain from the pool", rows=room)
    rows = rows[rows["joined"]].dropna(subset="gain")
    if rows.empty:
        return style.say_empty(ax, "no coalition pooled its stock")
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    if not is_single:
        return style.spread(ax, rows, "gain")
    names: list[str] = []
    headings = []
    for number, members in rows.groupby("coalition"):
        headings.append(len(names))
        names.append(f"{number}: by {members['founder'].iloc[0]}")
        places: Any = len(names) + np.arange(len(members))
        bars = ax.barh(places, members["gain"], 0.75, color=ALLIANCES[number % len(ALLIANCES)])
        for bar, cause in zip(bars, members["cause"], strict=True):
            if isinstance(cause, str):
                end = max(0, bar.get_width()), bar.get_center()[1]
                beside: dict[str, Any] = {"xytext": (3, 0), "textcoords": "offset points", "va": "center"}
                ax.annotate(cause.replace("_", " "), end, size="small", color=style.BAD, **beside)
        names += list(members["site"] + " (" + members["personality"] + ")")
    style.name_rows(ax, names)
    ax.tick_params(axis="y", labelsize="small")
    for place in headings:
        ax.get_yticklabels()[place].set_fontweight("bold")
    return ax
