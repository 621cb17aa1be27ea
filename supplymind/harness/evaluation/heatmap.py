"""A cross-play table as a picture."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm

from supplymind.harness.core.policies import marked, short_label
from supplymind.harness.display.console import one_line

DARK = 0.6  # the share of the colour scale beyond which text is white


def draw(
    means: pd.DataFrame,
    intervals: pd.DataFrame | None,
    privileged: Collection[str],
    title: str,
    ax: Axes | None,
) -> Axes:
    values = means.to_numpy(float)
    if ax is None:
        size = 3 + 1.4 * values.shape[1], 1.4 + 0.7 * values.shape[0]
        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    reach = np.abs(np.nan_to_num(values)).max() or 1.0
    image = ax.imshow(values, cmap="RdBu", norm=CenteredNorm(0, reach), aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        text = "-" if np.isnan(value) else f"{value:z,.2f}"
        if intervals is not None and np.isfinite(ends := intervals.iat[row, column]).all():
            text += "\n[{:z.2f}, {:z.2f}]".format(*ends)
        ax.text(
            column,
            row,
            text,
            ha="center",
            va="center",
            color="white" if abs(value) > DARK * reach else "black",
        )
    policies = [marked(short_label(name, means.index), name in privileged) for name in means.index]
    ax.set_yticks(range(len(policies)), [*map(one_line, policies)], parse_math=False)
    ax.set_xticks(range(len(means.columns)), [*map(one_line, means.columns)], parse_math=False)
    ax.set(xlabel="line-up", ylabel="policy")
    ax.set_title(one_line(title), parse_math=False)
    ax.figure.colorbar(image, ax=ax)
    return ax
