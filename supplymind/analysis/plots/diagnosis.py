"""A diagnosis at a glance."""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from supplymind.analysis.diagnosis import Diagnosis, diagnose
from supplymind.analysis.diagnosis.skills import SKILLS
from supplymind.analysis.diagnosis.talks import FINDINGS
from supplymind.analysis.plots import style
from supplymind.analysis.plots.panels import Chart
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError, unknown

PARTS = ("skill", "lever", "round", "site")
MOST_SITES = 12


def plot_diagnosis(
    data: Diagnosis | Traces,
    *,
    by: Literal["skill", "lever", "round", "site"] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each policy beside the one it is compared with: all four panels, or the one that `by` names."""
    if by is not None and by not in PARTS:
        raise UsageError(f"by: {unknown('part', by, PARTS)}")
    if isinstance(data, pd.DataFrame):
        raise UsageError("this plot takes traces, or what analysis.diagnose returns")
    diagnosis = data if isinstance(data, Diagnosis) else diagnose(data)
    chart = Chart(f"Against {style.plain(diagnosis.versus)}", share="", width=7.2)
    names = PARTS if by is None and ax is None else [by or "skill"]
    return chart.show({f"by {name}": name for name in names}, "", ax, partial(_draw, diagnosis))


def _draw(diagnosis: Diagnosis, ax: Axes, part: str) -> style.Keys:
    colours = style.coloured(diagnosis.skills["policy"].unique())
    keys = [style.key(name, colour, "s") for name, colour in colours.items()]
    if part == "skill":
        _skills(ax, diagnosis.skills, colours)
        return [*keys, style.key(diagnosis.versus, style.INK, "|", markersize=10, markeredgewidth=2)]
    gaps = diagnosis.gaps(part)
    if gaps.empty:
        return keys
    if part == "round":
        ax.set(xlabel="round", ylabel="welfare lost so far")
        for name, colour in colours.items():
            ax.plot(gaps[name].cumsum(), color=colour)
        ax.axhline(0, color=style.FAINT, linewidth=0.8, zorder=0)
        ax.locator_params("x", integer=True)
        return keys
    if len(gaps) > MOST_SITES:
        gaps = gaps.loc[gaps.abs().max(axis=1).sort_values(ascending=False).index]
        gaps, others = gaps[: MOST_SITES - 1].copy(), gaps[MOST_SITES - 1 :]
        gaps.loc[f"{len(others)} others"] = others.sum()
    ax.set_xlabel("welfare lost in an episode")
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    style.bars(ax, gaps, colours)
    return keys


def _skills(ax: Axes, rows: pd.DataFrame, colours: dict[str, str]) -> None:
    skills = [name for name in (*SKILLS, *FINDINGS) if name in rows["skill"].array]
    table = rows.pivot(index="skill", columns="policy").loc[skills].rename(lambda s: s.replace("_", " "))
    shares, reach = table["share"].fillna(0), 0.4 / len(colours)
    style.bars(ax, shares, colours)
    for name, lane in style.lanes(colours).items():
        places, flawed = np.arange(len(skills)) + lane, table["flaw"][name].eq(True)
        ax.vlines(table["versus_share"][name], places - reach, places + reach, color=style.INK, linewidth=2)
        ax.plot(shares[name][flawed] + 0.02, places[flawed], ">", color=style.BAD, ms=5, clip_on=False)
    ax.set(xlim=(0, 1), xlabel="the share that went wrong; ▸ marks a flaw")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
