"""The layout as a grid of marks and as a floor plan."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from caravan.floor import Rectangle
from caravan.generator import Fittings, Place, centre_of_mass_y
from caravan.rules import metrics
from caravan.rules.state import CaravanState
from caravan.scenario import ARCH_MARK, CELL_CM, DOOR_MARK, FREE_MARK
from supplymind.harness.display.canvas import INK, MUTED, canvas, pixels
from supplymind.harness.display.console import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ZONE_COLOURS = {"front": "#f3cf98", "rear": "#a9c8e8", "any": "#d3cde6"}
FLOOR, AISLE, PATH, GOOD, BAD = "#faf7f0", "#ece6d6", "#dcefdc", "#2e8b57", "#c8372d"


def grid_marks(game: CaravanState) -> list[list[str]]:
    """By row, then by column."""
    scenario, fittings = game.scenario, game.puzzle.fittings
    areas = [(scenario.marks[place.item.id], _area(place)) for place in game.layout.placed]
    if fittings:
        areas += [(DOOR_MARK, fittings.doorway), *((ARCH_MARK, arch) for arch in fittings.arches)]
    rows = [[FREE_MARK] * scenario.grid_width for _ in range(scenario.grid_height)]
    for mark, (x, y, width, height) in areas:
        for row in rows[y : y + height]:
            row[x : x + width] = [mark] * width
    return rows


def grid_ascii(game: CaravanState) -> str:
    rows = [("", list(map(str, range(game.scenario.grid_width)))), *enumerate(grid_marks(game))]
    return "\n".join(" ".join(f"{cell:>2}" for cell in [y, *row]) for y, row in rows)


def legend(game: CaravanState) -> dict[str, str]:
    """What each mark stands for."""
    fixtures = {DOOR_MARK: "doorway", ARCH_MARK: "wheel arch"} if game.puzzle.fittings else {}
    return {
        **{game.scenario.marks[item.id]: item.id for item in game.puzzle.items},
        **fixtures,
        FREE_MARK: "free",
    }


def text(game: CaravanState) -> str:
    marks = ", ".join(f"{mark} {meaning}" for mark, meaning in legend(game).items())
    return "\n".join(
        [_headline(game), grid_ascii(game), *map(one_line, [marks, _to_place(game), *game.narrate()])]
    )


def image(game: CaravanState) -> NDArray[np.uint8]:
    with canvas(1200, 608) as figure:
        figure.suptitle(_headline(game), x=0.02, ha="left", fontsize=13, weight="bold")
        figure.text(0.02, 0.9, one_line(_to_place(game))[:190], color=MUTED)
        _draw_plan(figure.add_axes((0.04, 0.1, 0.76, 0.74)), game)
        _draw_metrics(figure.add_axes((0.835, 0.1, 0.145, 0.74)), game)
        return pixels(figure)


def _headline(game: CaravanState) -> str:
    scenario, buyer = game.scenario, f" ({game.puzzle.brief})" if game.puzzle.brief else ""
    return one_line(
        f"{scenario.name}{buyer}: step {game.step_count} of {scenario.max_steps},"
        f" score {game.own_score():.4f}"
    )


def _to_place(game: CaravanState) -> str:
    return f"To place: {', '.join(game.layout.unplaced) or 'nothing'}"


def _area(place: Place) -> Rectangle:
    return Rectangle(place.x, place.y, place.width, place.height)


def _box(axes: "Axes", area: tuple[float, float, float, float], **style: Any) -> None:
    x, y, width, height = area
    axes.fill([x, x + width, x + width, x], [y, y, y + height, y + height], **style)


def _draw_plan(axes: "Axes", game: CaravanState) -> None:
    scenario, fittings, placed = game.scenario, game.puzzle.fittings, game.layout.placed
    width, height = scenario.grid_width, scenario.grid_height
    _box(axes, (0, 0, width, height), fc=FLOOR, zorder=0)
    if scenario.scoring.weights.get("aisle_score"):
        _box(axes, scenario.aisle_area, fc=AISLE, zorder=0, label="aisle")
    axes.vlines(range(width), 0, height, color=MUTED, lw=0.3, alpha=0.4, zorder=1)
    axes.hlines(range(height), 0, width, color=MUTED, lw=0.3, alpha=0.4, zorder=1)
    cell_pixels = min(900 / width, 450 / height)
    for place in placed:
        zone = place.item.coherent_zone
        _box(axes, _area(place), fc=ZONE_COLOURS[zone], ec=INK, lw=1, zorder=2, label=f"belongs: {zone}")
        _label(axes, place, scenario.marks[place.item.id], cell_pixels)
    _box(axes, (0, 0, width, height), fill=False, ec=INK, lw=4, zorder=4, clip_on=False)
    if fittings:
        _draw_fittings(axes, game, fittings)
    axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal")
    for axis, length in (axes.xaxis, width), (axes.yaxis, height):
        ticks = range(0, length, 1 if cell_pixels >= 20 else 5)
        axis.set_ticks([tick + 0.5 for tick in ticks], [str(tick) for tick in ticks])
    axes.tick_params(length=0, pad=6, labelsize=8, colors=MUTED)
    axes.set_title(f"front · {width * CELL_CM / 100:g} m × {height * CELL_CM / 100:g} m", size=9, color=MUTED)
    handles, labels = axes.get_legend_handles_labels()
    if keys := dict(zip(labels, handles, strict=True)):
        axes.figure.legend(keys.values(), keys, loc="lower center", ncols=9, frameon=False, columnspacing=1.2)


def _label(axes: "Axes", place: Place, mark: str, cell_pixels: float) -> None:
    """The name and weight where there is room for them, and otherwise the mark."""
    lines = [*one_line(place.item.id).split("_"), f"{place.item.weight_kg:g} kg"]
    fits = (
        max(map(len, lines)) * 7 <= place.width * cell_pixels
        and len(lines) * 14 <= place.height * cell_pixels
    )
    centre = (place.x + place.width / 2, place.y + place.height / 2)
    axes.text(*centre, "\n".join(lines) if fits else mark, ha="center", va="center", size=8.5, zorder=6)


def _draw_fittings(axes: "Axes", game: CaravanState, fittings: Fittings) -> None:
    floor, placed = game.scenario.floor, game.layout.placed
    xs, ys = np.array(floor.points(metrics.walkway(floor, fittings, placed))).T
    axes.bar(xs, 1, 1, ys, align="edge", color=PATH, zorder=0.5, label="path")
    for arch in fittings.arches:
        _box(axes, arch, fc=MUTED, ec=INK, zorder=2, label="wheel arch")
    for place in metrics.unreachable(floor, fittings, placed):
        _box(axes, _area(place), fill=False, ec=BAD, lw=2.5, zorder=3, label="out of reach")
    x, y, side, _ = fittings.doorway
    openings = {
        "left": ([0, 0], [y, y + side]),
        "right": ([floor.width] * 2, [y, y + side]),
        "front": ([x, x + side], [0, 0]),
        "rear": ([x, x + side], [floor.height] * 2),
    }
    axes.plot(*openings[fittings.door.wall], color=GOOD, lw=7, solid_capstyle="butt", zorder=5, clip_on=False)
    axes.text(x + side / 2, y + side / 2, "door", ha="center", va="center", color=GOOD, weight="bold")
    axes.axhline(fittings.axle_y, color=INK, lw=1, ls="-.", zorder=3, label="axle")
    axes.axhspan(*fittings.window, color=GOOD, alpha=0.25, lw=0, zorder=3, label="towing window")
    if placed:
        centre_x = np.average([p.x + p.width / 2 for p in placed], weights=[p.item.weight_kg for p in placed])
        axes.plot(
            centre_x,
            centre_of_mass_y(placed),
            "o",
            mfc=BAD,
            mec="white",
            ms=9,
            zorder=7,
            label="centre of mass",
        )


def _draw_metrics(axes: "Axes", game: CaravanState) -> None:
    values = game.layout_metrics()
    weights = {name: weight for name, weight in game.scenario.scoring.weights.items() if weight}
    for row, (name, weight) in enumerate(weights.items()):
        axes.text(0, row + 0.3, f"{name} × {weight:g}")
        _box(axes, (0, row + 0.42, 1, 0.28), fc=AISLE)
        _box(axes, (0, row + 0.42, values[name], 0.28), fc=GOOD, alpha=0.5)
        axes.text(0.02, row + 0.57, f"{values[name]:.2f}", va="center", size=8)
    axes.set(xlim=(0, 1), ylim=(8, 0))
    axes.set_axis_off()
