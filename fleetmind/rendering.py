"""The city as a table and as a picture. Both show only what the dispatcher has seen."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fleetmind.rules.state import FleetState
from supplymind.harness.display.canvas import INK, MUTED, canvas, pixels
from supplymind.harness.display.console import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COVERED, SHORT, ROUTE = "#cfe8dc", "#f7c9bd", "#2f6fb0"
MOST_LABELLED_ZONES = 20
OVER_THE_ARROWS: dict[str, Any] = {
    "ha": "center",
    "va": "top",
    "zorder": 4,
    "bbox": {"fc": "white", "ec": "none", "alpha": 0.8, "pad": 0.5},
}


def text(game: FleetState) -> str:
    names = [one_line(zone_id) for zone_id in game.scenario.zone_ids]
    width = max(map(len, ["zone", *names]))
    lines = [_headline(game), f"{'zone':<{width}}  couriers  orders  reward  congestion"]
    for name, couriers, orders, reward, congestion in zip(names, game.couriers, *game.today, strict=True):
        lines.append(f"{name:<{width}}  {couriers:8}  {orders:6}  {reward:6.2f}  {congestion:10.2f}")
    return "\n".join([*lines, *map(one_line, game.narrate())])


def image(game: FleetState) -> NDArray[np.uint8]:
    with canvas(1120, 608) as figure:
        figure.suptitle(_headline(game), x=0.02, ha="left", fontsize=13, weight="bold")
        _draw_map(figure.add_axes((0.02, 0.04, 0.52, 0.82)), game)
        _draw_history(figure.add_axes((0.64, 0.1, 0.34, 0.76)), game)
        return pixels(figure)


def _headline(game: FleetState) -> str:
    scenario = game.scenario
    when = "day over" if game.done else f"round {game.round_index + 1} of {scenario.total_rounds}"
    return one_line(f"{scenario.name}: {when}, reward so far {game.total_reward:,.2f}")


def _draw_map(axes: "Axes", game: FleetState) -> None:
    zones = game.scenario.zones
    places = -np.array([zone.position for zone in zones])[:, ::-1]  # a position is (southward, westward)
    diameter = min(62, 150 / len(zones) ** 0.5)
    usual_reward = min(game.today.reward_per_order)
    for zone, place, couriers, orders, reward, congestion in zip(
        zones, places, game.couriers, *game.today, strict=True
    ):
        axes.plot(*place, "o", ms=diameter, mfc=SHORT if orders > couriers else COVERED, mec=MUTED)
        axes.text(
            place[0],
            place[1],
            f"{couriers}/{orders}",
            ha="center",
            va="center",
            weight="bold",
            size=diameter / 4.2,
        )
        if len(zones) <= MOST_LABELLED_ZONES:
            notes = [f"pays {reward:g}"] if reward > usual_reward else []
            notes += [f"traffic ×{congestion:g}"] if congestion != 1 else []
            label = "\n".join([one_line(zone.zone_id)[:20], ", ".join(notes)]).rstrip()
            axes.annotate(label, place, (0, -diameter / 2 - 3), textcoords="offset points", **OVER_THE_ARROWS)
    for (origin, destination), couriers in game.outcomes[-1].routes().items() if game.outcomes else ():
        arrow = {"arrowstyle": "-|>", "color": ROUTE, "shrinkA": diameter / 2, "shrinkB": diameter / 2}
        axes.annotate(
            "", places[destination], places[origin], arrowprops=arrow | {"lw": min(1 + couriers, 5)}
        )
    axes.set_title("Couriers/orders now (red: too few couriers), and the last moves", loc="left", size=10)
    axes.margins(0.18)
    axes.set_axis_off()


def _draw_history(axes: "Axes", game: FleetState) -> None:
    scenario = game.scenario
    seen = np.full((len(scenario.zones), scenario.total_rounds), np.nan)
    for index, conditions in enumerate(game.day.rounds[: game.round_index + 1]):
        seen[:, index] = conditions.orders
    extent = (0.5, scenario.total_rounds + 0.5, len(seen) - 0.5, -0.5)
    axes.imshow(seen, cmap="Blues", vmin=0, vmax=1.6 * max(np.nanmax(seen), 1), aspect="auto", extent=extent)
    if len(seen) <= MOST_LABELLED_ZONES:
        axes.set_yticks(range(len(seen)), [one_line(name)[:14] for name in scenario.zone_ids])
        if scenario.total_rounds * len(str(int(np.nanmax(seen)))) <= 48:
            for zone, index in np.argwhere(~np.isnan(seen)):
                axes.text(index + 1, zone, f"{seen[zone, index]:.0f}", ha="center", va="center", size=8)
    axes.locator_params(axis="x", integer=True)
    axes.set_title("Orders so far", loc="left", size=10)
    axes.set_xlabel("round", color=INK)
    axes.tick_params(length=0, colors=INK)
    axes.spines[:].set_color(MUTED)
