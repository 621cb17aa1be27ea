"""A diagnosis at a glance."""

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from supplymind.analysis.diagnosis import Diagnosis, diagnose
from supplymind.analysis.diagnosis.skills import SKILLS
from supplymind.analysis.plots import style
from supplymind.analysis.plots.comparing import Groups, split_table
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
    groups = split_table(diagnosis.skills, "policy")
    parts: list[str] = [by or "skill"]
    panels = [ax]
    if by is None and ax is None:
        from matplotlib import pyplot

        size = 12.5, max(7.6, 4 + 1.3 * len(groups))
        parts, panels = list(PARTS), list(pyplot.subplots(2, 2, figsize=size, layout="constrained")[1].flat)
    drawn = [_draw(diagnosis, groups, part, panel) for part, panel in zip(parts, panels, strict=True)]
    keys = groups.keys()
    if "skill" in parts:
        keys.append(style.key(diagnosis.versus, style.INK, "|", markersize=10, markeredgewidth=2))
    style.legend(drawn[min(1, len(drawn) - 1)], keys)
    return drawn[0]


def _draw(diagnosis: Diagnosis, groups: Groups[pd.DataFrame], part: str, ax: Axes | None) -> Axes:
    if part == "skill":
        return _skills(groups, style.start(ax, "Skills", "the share that went wrong; ▸ marks a flaw"))
    gaps, label = diagnosis.gaps(part), f"welfare lost against {style.plain(diagnosis.versus)}"
    x, y = ("round", "welfare lost so far") if part == "round" else (f"{label}, in an episode", "")
    ax = style.start(ax, f"Where the welfare went, by {part}", x, y)
    if gaps.empty:
        return style.say_empty(ax, "no welfare was lost")
    if part == "round":
        for name, colour, _ in groups.coloured():
            ax.plot(gaps[name].cumsum(), color=colour)
        ax.axhline(0, color=style.FAINT, linewidth=0.8, zorder=0)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        return ax
    if len(gaps) > MOST_SITES:
        gaps = gaps.loc[gaps.abs().max(axis=1).sort_values(ascending=False).index]
        gaps, others = gaps[: MOST_SITES - 1].copy(), gaps[MOST_SITES - 1 :]
        gaps.loc[f"{len(others)} others"] = others.sum()
    for name, colour, _, offset, height in groups.side_by_side():
        ax.barh(np.arange(len(gaps)) + offset, gaps[name], height, color=colour)
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    style.name_rows(ax, gaps.index)
    return ax


def _skills(groups: Groups[pd.DataFrame], ax: Axes) -> Axes:
    skills = [name for name in SKILLS if any(name in part["skill"].array for part in groups.parts.values())]
    for _, colour, part, offset, height in groups.side_by_side():
        rows = part.set_index("skill").reindex(skills)
        places, shares = np.arange(len(rows)) + offset, rows["share"].fillna(0)
        ax.barh(places, shares, height, color=colour)
        reach = 0.4 / len(groups)
        ax.vlines(rows["versus_share"], places - reach, places + reach, color=style.INK, linewidth=2)
        flawed = rows["flaw"].eq(True).to_numpy()
        ax.plot(shares[flawed] + 0.02, places[flawed], ">", color=style.BAD, markersize=5, clip_on=False)
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    style.name_rows(ax, (skill.replace("_", " ") for skill in skills))
    return ax
