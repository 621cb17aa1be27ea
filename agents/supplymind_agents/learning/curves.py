"""The learning curve, as a table and as a picture."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

from supplymind.harness.display.console import one_line
from supplymind_agents.learning.archives import write_whole


class Point(NamedTuple):
    """One checkpoint. The last three are means over the same cases of the `eval` pool."""

    steps: int
    cpu_seconds: float
    training_reward: float | None  # an episode's, with exploration, since the last checkpoint
    result: float
    reactive: float  # the seat's default player: for a warehouse or the depot, its script
    normalized: float | None  # where a bank holds the anchors

    def __str__(self) -> str:
        line = f"{self.steps:,} steps, {self.cpu_seconds:,.0f} CPU s: {self.result:,.6g} on eval"
        line += f" (default player {self.reactive:,.6g})"
        return line if self.normalized is None else f"{line}, normalized {self.normalized:.3f}"


def write_curve(folder: Path, task: str, default: str, points: list[Point]) -> None:
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([Point._fields, *points])
    write_whole(folder / "curve.csv", table.getvalue().encode())
    write_whole(folder / "curve.png", _picture(task, default, points))


def _picture(task: str, default: str, points: list[Point]) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    steps, results = [point.steps for point in points], [point.result for point in points]
    axes.plot(steps, results, marker="o", markersize=3, label="trained policy")
    axes.axhline(points[0].reactive, color="grey", linestyle="--", label=default)
    axes.set_title(one_line(task), parse_math=False)
    axes.set(xlabel="environment steps", ylabel="mean result on eval cases")
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=120)
    return stream.getvalue()
