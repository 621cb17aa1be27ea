"""A run's folder: its checkpoints, its logs, and the state from which it goes on."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from supplymind.harness.core.policies import BASELINE, SCRIPT
from supplymind.harness.errors import UsageError
from supplymind_agents.learning.archives import read_archive, write_archive
from supplymind_agents.learning.curves import Point, write_curve
from supplymind_agents.learning.networks import Weights
from supplymind_agents.learning.policy import Saved, design_in
from supplymind_agents.learning.seats import PARTNER_ROLES
from supplymind_agents.learning.seats.base import Design

POLICY_FILE, STATE_FILE, LOGS = "policy.npz", "state.npz", "tensorboard"
_ELSEWHERE = "Choose another folder with --out."


class StoredRun(NamedTuple):
    settings: dict[str, Any]
    design: Design
    curve: list[Point]
    weights: Weights
    moments: Weights  # the optimiser's


def stored_run(folder: Path, environment: str) -> StoredRun | None:
    """None if nothing has been learned there."""
    if not (folder / STATE_FILE).exists():
        for name in POLICY_FILE, "curve.csv", "curve.png", "checkpoints", LOGS:
            if (folder / name).exists():
                raise UsageError(f"{folder} already holds a {name}. {_ELSEWHERE}")
        return None
    header, arrays = read_archive(folder / STATE_FILE, "run")
    if len(header["curve"]) < 2:
        return None
    moments = {name: arrays.pop(name) for name in list(arrays) if "." in name}
    design = design_in(header, environment, folder / STATE_FILE)
    return StoredRun(header["settings"], design, [Point(*row) for row in header["curve"]], arrays, moments)


def check_same_run(folder: Path, stored: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    if others := [name for name, value in settings.items() if stored.get(name) != value]:
        raise UsageError(f"{folder} holds a run with other settings ({', '.join(others)}). {_ELSEWHERE}")


def claim(folder: Path) -> None:
    write_archive(folder / STATE_FILE, "run", {"settings": {}, "curve": []}, {})


def store(
    folder: Path, title: str, settings: Mapping[str, Any], curve: list[Point], saved: Saved, moments: Weights
) -> None:
    """The state goes last, so a run that is cut off in between writes the other files again."""
    steps, given = curve[-1].steps, {name: value for name, value in settings.items() if value is not None}
    for path in folder / "checkpoints" / f"step_{steps}.npz", folder / POLICY_FILE:
        saved.write(path, given | {"steps_done": steps})
    write_curve(folder, title, SCRIPT if saved.design.role in PARTNER_ROLES else BASELINE, curve)
    header = {"settings": given, "design": saved.design._asdict(), "curve": curve}
    write_archive(folder / STATE_FILE, "run", header, saved.weights | moments)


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
