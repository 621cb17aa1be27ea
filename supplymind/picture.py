"""The network as a picture: stock against reported need at each site, and the last round's deals."""

from typing import Any

import matplotlib
import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch, Rectangle
from numpy.typing import NDArray

from supplymind.harness.canvas import canvas, pixels
from supplymind.network import Network
from supplymind.rendering import headline
from supplymind.views.typed import Observation

ACCEPTED, REFUSED, ROAD = "#2a7f3f", "#c0392b", "#d5d5d5"
WIDTH = 1.35  # of the map, whose height is 1
MOST_SKUS_DRAWN = 10


def layout(network: Network) -> dict[str, NDArray[np.float64]]:
    """Places from -1 to 1, spaced by the number of roads between them so that sites do not overlap."""

    def place() -> dict[str, NDArray[np.float64]]:
        places = np.array(list(nx.kamada_kawai_layout(network.graph, weight=None).values()))
        places -= (places.max(axis=0) + places.min(axis=0)) / 2
        return dict(zip(network.graph, places / np.maximum(np.abs(places).max(axis=0), 0.3), strict=True))

    return network.remembered("layout", place)


def as_image(network: Network, observation: Observation) -> NDArray[np.uint8]:
    with canvas(*((1280, 960) if len(network.holders) > 12 else (800, 600))) as figure:
        _draw(figure, network, observation)
        return pixels(figure)


def _draw(figure: Figure, network: Network, observation: Observation) -> None:
    axes = figure.add_axes((0.01, 0.1, 0.98, 0.83))
    axes.set(xlim=(-WIDTH - 0.35, WIDTH + 0.35), ylim=(-1.32, 1.28))
    axes.set_axis_off()
    axes.set_title(headline(observation))
    places = {name: place * (WIDTH, 1) for name, place in layout(network).items()}
    size = min(0.2, 0.45 / np.sqrt(len(places)))
    for start, end in network.graph.edges:
        axes.plot(*zip(places[start], places[end], strict=True), color=ROAD, linewidth=2, zorder=0)
    boxes = {name: _draw_site(axes, observation, name, place, size) for name, place in places.items()}
    _draw_deals(axes, observation, places, boxes)
    skus = network.skus[:MOST_SKUS_DRAWN]
    keys: list[Any] = [Patch(color=f"C{k}") for k in range(len(skus))]
    keys += [
        Line2D([], [], color="black"),
        Line2D([], [], color=ACCEPTED),
        Line2D([], [], color=REFUSED, linestyle="--"),
    ]
    labels = [*skus, "reported waiting", "moved last round", "refused"]
    figure.legend(keys, labels, loc="lower center", ncols=4, frameon=False, fontsize=9)


def _draw_site(axes: Any, observation: Observation, name: str, place: Any, size: float) -> Rectangle:
    site = observation.warehouses.get(name)
    left, bottom, height = place[0] - size, place[1] - 0.7 * size, 1.4 * size
    allied = site is not None and site.coalition_id is not None
    fill = (
        matplotlib.colormaps["Pastel2"](site.coalition_id % 7)
        if site and site.coalition_id is not None
        else "white"
    )
    box = Rectangle(
        (left, bottom), 2 * size, height, facecolor=fill, edgecolor="#555555", linewidth=1 + allied, zorder=2
    )
    axes.add_patch(box)
    stock = list((site or observation.depot).stock.values())[:MOST_SKUS_DRAWN]
    full = max(
        8, *(shelf.units for other in observation.warehouses.values() for shelf in other.stock.values())
    )
    step, tallest = 1.8 * size / len(stock), 0.85 * height
    for k, shelf in enumerate(stock):
        x, y = left + 0.1 * size + k * step, bottom + 0.05 * height
        axes.add_patch(
            Rectangle(
                (x + 0.1 * step, y), 0.8 * step, tallest * min(1, shelf.units / full), color=f"C{k}", zorder=3
            )
        )
        if waiting := getattr(shelf, "reported_waiting", 0):
            axes.plot(
                [x, x + step],
                [y + tallest * min(1, waiting / full)] * 2,
                color="black",
                linewidth=1.5,
                zorder=4,
            )
    detail = (
        f"{observation.depot.free_trucks} trucks free"
        if site is None
        else f"{site.free_drivers}/{site.own_drivers} drivers"
    )
    if site and site.supplier_down:
        detail += ", supplier down"
    if site and allied:
        detail += f", coalition {site.coalition_id}"
    axes.text(place[0], bottom - 0.015, f"{name}\n{detail}", ha="center", va="top", fontsize=7.5, zorder=6)
    return box


def _draw_deals(
    axes: Any, observation: Observation, places: dict[str, Any], boxes: dict[str, Rectangle]
) -> None:
    for entry in observation.feedback.answers:
        if entry.source and entry.target and entry.status in ("accepted", "rejected"):
            accepted = entry.status == "accepted"
            arrow = FancyArrowPatch(
                places[entry.source],
                places[entry.target],
                patchA=boxes[entry.source],
                patchB=boxes[entry.target],
                connectionstyle="arc3,rad=0.12" if accepted else "arc3,rad=0.25",
                arrowstyle="-|>",
                mutation_scale=14,
                color=ACCEPTED if accepted else REFUSED,
                linestyle="-" if accepted else "--",
                linewidth=min(4, 1 + entry.units / 3),
                zorder=5,
            )
            axes.add_patch(arrow)
