"""A run's folder: its checkpoints, its curve, its logs, and the state from which it goes on."""

import csv
import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from supplymind.harness.core.policies import BASELINE, SCRIPT
from supplymind.harness.display.console import one_line
from supplymind.harness.errors import UsageError
from supplymind_agents.learning.archives import read_archive, write_archive, write_whole
from supplymind_agents.learning.networks import Weights
from supplymind_agents.learning.policy import Saved, design_in
from supplymind_agents.learning.seats import PARTNER_ROLES
from supplymind_agents.learning.seats.base import Design

POLICY_FILE, STATE_FILE, LOGS = "policy.npz", "state.npz", "tensorboard"
_ELSEWHERE = "Choose another folder with --out."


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


class RunFolder:
    """Its attributes are those of the stored run, and empty if nothing has been learned there."""

    def __init__(self, path: Path, environment: str) -> None:
        self.path, self.policy = path, str(path / POLICY_FILE)
        self.design: Design | None = None
        self.settings: dict[str, Any] = {}
        self.curve: list[Point] = []
        self.weights: Weights = {}
        self.moments: Weights = {}  # the optimiser's
        if not (path / STATE_FILE).exists():
            for name in POLICY_FILE, "curve.csv", "curve.png", "checkpoints", LOGS:
                if (path / name).exists():
                    raise UsageError(f"{path} already holds a {name}. {_ELSEWHERE}")
            return
        header, arrays = read_archive(path / STATE_FILE, "run")
        if len(header["curve"]) > 1:
            self.design = design_in(header, environment, path / STATE_FILE)
            self.curve = [Point(*row) for row in header["curve"]]
            self.moments = {name: arrays.pop(name) for name in list(arrays) if "." in name}
            self.weights, self.settings = arrays, header["settings"]

    def claim(self, settings: Mapping[str, Any]) -> None:
        if not self.curve:
            write_archive(self.path / STATE_FILE, "run", {"settings": {}, "curve": []}, {})
        elif others := ", ".join(name for name in settings if self.settings.get(name) != settings[name]):
            raise UsageError(f"{self.path} holds a run with other settings ({others}). {_ELSEWHERE}")
        self.settings = {name: value for name, value in settings.items() if value is not None}

    def store(self, title: str, point: Point, saved: Saved, moments: Weights) -> None:
        """The state goes last, so a run that is cut off in between writes the other files again."""
        self.curve.append(point)
        for path in self.path / "checkpoints" / f"step_{point.steps}.npz", self.path / POLICY_FILE:
            saved.write(path, self.settings | {"steps_done": point.steps})
        table, default = io.StringIO(), SCRIPT if saved.design.role in PARTNER_ROLES else BASELINE
        csv.writer(table, lineterminator="\n").writerows([Point._fields, *self.curve])
        write_whole(self.path / "curve.csv", table.getvalue().encode())
        write_whole(self.path / "curve.png", _picture(title, default, self.curve))
        header = {"settings": self.settings, "design": saved.design._asdict(), "curve": self.curve}
        write_archive(self.path / STATE_FILE, "run", header, saved.weights | moments)


@contextmanager
def logger(folder: Path, first_step: int) -> Iterator[Any]:
    """Gives `log(step, group, figures)`. TensorBoard hides what a broken run logged from `first_step` on."""
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError:
        warnings.warn("TensorBoard logs need the package tensorboard, so none are written", stacklevel=4)
        yield lambda *_: None
        return

    def log(step: int, group: str, figures: Mapping[str, float | None]) -> None:
        for name, value in figures.items():
            if value is not None:
                writer.add_scalar(f"{group}/{name}", value, step)

    with SummaryWriter(folder / LOGS, purge_step=first_step, flush_secs=10) as writer:
        yield log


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
