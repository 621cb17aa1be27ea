"""Results as pictures. Each function returns its axes."""

from typing import Any

import numpy as np
import pandas as pd

from supplymind.harness.display.console import one_line

DARK = 0.6  # the share of the heat map's colour scale beyond which text is white
MARKERS, LINES = "osD^vP*X", ("-", "--", ":", "-.")


def heatmap(means: pd.DataFrame, intervals: Any, shown: dict[str, str], title: str, ax: Any) -> Any:
    from matplotlib import colors, pyplot

    values = means.to_numpy(float)
    if ax is None:
        size = 3 + 1.4 * values.shape[1], 1.4 + 0.7 * values.shape[0]
        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    reach = np.abs(np.nan_to_num(values)).max() or 1.0
    image = ax.imshow(values, cmap="RdBu", norm=colors.CenteredNorm(0, reach), aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        text = "-" if np.isnan(value) else f"{value:z,.2f}"
        color = "white" if abs(value) > DARK * reach else "black"
        if intervals is not None and np.isfinite(ends := intervals.iat[row, column]).all():
            text += "\n[{:z.2f}, {:z.2f}]".format(*ends)
        ax.text(column, row, text, ha="center", va="center", color=color)
    ax.set_yticks(range(len(means)), [one_line(shown[label]) for label in means.index], parse_math=False)
    ax.set_xticks(range(len(means.columns)), [*map(one_line, means.columns)], parse_math=False)
    ax.set(xlabel="line-up", ylabel="policy")
    ax.set_title(one_line(title), parse_math=False)
    ax.figure.colorbar(image, ax=ax)
    return ax


def curves(summary: pd.DataFrame, settings: list[str], figure: str, shown: dict[str, str], ax: Any) -> Any:
    """Along the first setting, with a colour for each policy and a style for each value of the second."""
    from matplotlib import pyplot

    if ax is None:
        ax = pyplot.subplots(figsize=(8, 4.2), layout="constrained")[1]
    first, *second = settings
    values = list(summary[first].unique())
    is_numeric = summary[first].dtype.kind in "iuf"
    places = {value: value if is_numeric else index for index, value in enumerate(values)}
    curves = summary.groupby(["policy", *second], sort=False)
    handles, labels = [], []
    for (policy, *other), rows in curves:
        style = list(summary[second[0]].unique()).index(other[0]) if second else 0
        color = f"C{list(shown).index(policy) if len(shown) > 1 else style}"
        rows = rows.assign(_place=rows[first].map(places)).sort_values("_place")
        looks = {"marker": MARKERS[style % len(MARKERS)], "linestyle": LINES[style % len(LINES)]}
        handles += ax.plot(rows["_place"], rows[figure], color=color, **looks)
        labels.append(one_line(f"{shown[policy]}, {other[0]}" if second else shown[policy]))
        if f"{figure}_ci" in rows:
            low, high = zip(*rows[f"{figure}_ci"], strict=True)
            ax.fill_between(rows["_place"], low, high, color=color, alpha=0.15, linewidth=0)
    if not is_numeric:
        ax.set_xticks(range(len(values)), [one_line(str(value)) for value in values], parse_math=False)
    legend = ax.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    if second:
        legend.set_title(one_line(f"policy, {second[0]}"))
    for text in [legend.get_title(), *legend.get_texts()]:
        text.set_parse_math(False)
    ax.set_xlabel(one_line(first), parse_math=False)
    ax.set_ylabel(f"{figure}, with 95% intervals" if f"{figure}_ci" in summary else figure, parse_math=False)
    ax.grid(alpha=0.3)
    return ax
