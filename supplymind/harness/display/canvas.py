"""Pictures as arrays, drawn without a display and without touching pyplot's global state."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK = "#22303c"
MUTED = "#6b7a88"


@contextmanager
def canvas(width: int, height: int) -> Iterator["Figure"]:
    """A figure of that many pixels, on which a name with dollar signs is not read as mathematics."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False, "text.usetex": False, "text.color": INK, "font.size": 9}):
        yield Figure(figsize=(width / 100, height / 100), dpi=100, facecolor="white")


def pixels(figure: "Figure") -> NDArray[np.uint8]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    surface = FigureCanvasAgg(figure)
    surface.draw()
    return np.asarray(surface.buffer_rgba())[..., :3].copy()
