"""Times every view beside another checkout's, and fails if one is more than 5% slower."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from statistics import median, quantiles

from timing import heading, row
from views import VIEWS

MOST_RATIO = 1.05
TURNS, MOST_TURNS = 11, 55


class Checkout:
    """A process that plays `views.py` with one checkout's package."""

    def __init__(self, python: str | Path) -> None:
        # The same hashes, and so the same layout of every dict, on both sides.
        variables = os.environ | {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "NUMBA_BOUNDSCHECK": "0"}
        command = [str(python), "-B", str(Path(__file__).with_name("views.py"))]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables
        )
        self.package = self._answer()

    def seconds(self, view: str) -> float:
        print(view, file=self._process.stdin, flush=True)
        return float(self._answer())

    def close(self) -> None:
        self._process.communicate()

    def _answer(self) -> str:
        assert self._process.stdout
        return self._process.stdout.readline().strip() or sys.exit("views.py failed")


def ratios_of(view: str, ours: Checkout, other: Checkout) -> list[float]:
    """They take turns at going first. A view whose quartiles straddle the limit gets more turns."""
    ratios: list[float] = []
    while len(ratios) < MOST_TURNS:
        for turn in range(TURNS):
            seconds = {side: side.seconds(view) for side in ((ours, other), (other, ours))[turn % 2]}
            ratios.append(seconds[ours] / seconds[other])
        low, _, high = quantiles(ratios)
        if not low < MOST_RATIO < high:
            break
    return ratios


def compare(python: Path, words: list[str]) -> list[str]:
    """Returns the views that are too slow."""
    ours, other, slower = Checkout(sys.executable), Checkout(python), []
    print(f"{ours.package} against {other.package}")
    heading("view", "CPU time, as a share of the other's", "quartiles", "turns")
    for view in VIEWS:
        if not words or any(word in view for word in words):
            ratios = ratios_of(view, ours, other)
            low, _, high = quantiles(ratios)
            row(view, f"{median(ratios):.2f}", f"{low:.2f}–{high:.2f}", len(ratios))
            slower += [view] * (median(ratios) > MOST_RATIO)
    ours.close()
    other.close()
    return slower


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="its folder, in which `make demo` has made a .venv")
    parser.add_argument("words", nargs="*", help="time only the views whose names hold one of these")
    options = parser.parse_args()
    if not (python := options.checkout / ".venv/bin/python").exists():
        parser.error(f"there is no {python}: run `make demo` in that checkout")
    if unknown := [word for word in options.words if not any(word in view for view in VIEWS)]:
        parser.error(f"no view's name holds {unknown[0]!r}. The views: {'; '.join(VIEWS)}")
    if slower := compare(python, options.words):
        sys.exit(f"More than {MOST_RATIO - 1:.0%} slower: {'; '.join(slower)}")
