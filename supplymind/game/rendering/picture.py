"""The network as a picture: stock against reported need at each site, and the last round's deals."""

from typing import Any

import matplotlib
import networkx as nx
import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch, Rectangle
from numpy.typing import NDArray

from supplymind.game.network import Network
from supplymind.game.rendering.text import headline
from supplymind.game.views.kinds import counted
from supplymind.game.views.typed import Observation, Site
from supplymind.harness.display.canvas import INK, MUTED, canvas, pixels

ACCEPTED, REFUSED, ROAD = "#2a7f3f", "#c0392b", "#d5d9dd"
SKU_COLOURS = ("#4e79a7", "#f2a33c", "#a66fb0", "#5fb8b2", "#9c755f", "#f59fb0", "#d4c541", "#8c959d")
MOST_ON_A_RING = 10
LONGEST_NAME = 15  # characters that fit on a card

# In pixels
CARD, GAP = np.array([104, 78]), 26
TITLE, LEGEND, MARGIN = 56, 64, 14
LINE = 16  # of text on a card, above and below its bars


def layout(network: Network) -> dict[str, NDArray[np.float64]]:
    """Places from -1 to 1, spaced by the number of roads between them."""

    def place() -> dict[str, NDArray[np.float64]]:
        places = np.array(list(nx.kamada_kawai_layout(network.graph, weight=None).values()))
        places -= (places.max(axis=0) + places.min(axis=0)) / 2
        return dict(zip(network.graph, places / np.maximum(np.abs(places).max(axis=0), 0.3), strict=True))

    return network.remembered("layout", place)


def as_image(network: Network, observation: Observation) -> NDArray[np.uint8]:
    width = 64 * max(13, int(np.ceil(4 * np.sqrt(len(network.holders)))))
    height = width * 3 // 4
    places = network.remembered("cards", lambda: _place_cards(network, width, height))
    with canvas(width, height) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
        axes.set_axis_off()
        axes.text(width / 2, height - 22, headline(observation), ha="center", va="center", fontsize=12)
        for start, end in network.graph.edges:
            axes.plot(*zip(places[start], places[end], strict=True), color=ROAD, linewidth=2, zorder=0)
        cards = {name: _draw_card(axes, observation, name, place) for name, place in places.items()}
        _draw_deals(axes, observation, cards)
        _draw_legend(figure, network.skus)
        return pixels(figure)


def map_places(network: Network) -> list[list[float]]:
    """For the web pages, by holder. A few sit on a ring, where no arrow passes under a card."""
    side = np.sqrt(count := len(network.holders))
    if count > MOST_ON_A_RING:  # the pages' cards shrink as the network grows, and these leave them room
        cards = network.remembered(
            "map", lambda: _place_cards(network, int(200 * side), int(140 * side + 120))
        )
        return [cards[name].tolist() for name in network.holders]
    order = np.argsort([np.arctan2(*layout(network)[name]) for name in network.holders]).argsort()
    turns = 2 * np.pi * (order - order[-1]) / count
    return np.column_stack([-np.cos(turns), -np.sin(turns)]).tolist()


def _place_cards(network: Network, width: int, height: int) -> dict[str, NDArray[np.float64]]:
    """The layout, with overlapping cards pushed apart."""
    low = np.array([MARGIN, LEGEND]) + CARD / 2
    high = np.array([width - MARGIN, height - TITLE]) - CARD / 2
    places = low + (np.array(list(layout(network).values())) + 1) / 2 * (high - low)
    for _ in range(200):
        apart = places[:, None] - places
        overlap = (CARD + GAP - np.abs(apart)).clip(0)
        shorter_way = overlap.argmin(axis=2)[..., None] == np.arange(2)
        push = (np.sign(apart) * overlap * shorter_way).sum(axis=1)
        if np.abs(push).max() < 1:
            break
        places = (places + push / 2).clip(low, high)
    return dict(zip(network.graph, places.round(), strict=True))


def _draw_card(axes: Any, observation: Observation, name: str, place: NDArray[np.float64]) -> Rectangle:
    site = observation.warehouses.get(name)
    left, bottom = place - CARD / 2
    card = Rectangle((left, bottom), *CARD, facecolor=_fill(site), edgecolor=MUTED, zorder=2)
    axes.add_patch(card)

    def write(text: str, y: float, **style: Any) -> None:
        axes.text(place[0], bottom + y, text, ha="center", va="center", fontsize=7.5, zorder=5, **style)

    short_name = name if len(name) <= LONGEST_NAME else f"{name[:8]}…{name[-6:]}"
    write(short_name, CARD[1] - LINE / 2 - 1, weight="bold")
    if site is None:
        write(f"{counted(observation.depot.free_trucks, 'trucks')} free", LINE / 2)
    else:
        write(f"{site.free_drivers} of {counted(site.own_drivers, 'drivers')}", LINE / 2)
        if site.supplier_down:
            write("supplier down", -LINE / 2, color=REFUSED)
        if site.coalition_id is not None:
            write(f"coalition {site.coalition_id}", CARD[1] + LINE / 2 - 1)
    _draw_stock(axes, observation, site, left + 8, bottom + LINE + 1)
    return card


def _fill(site: Site | None) -> Any:
    if site is None:
        return "#eef1f4"
    return "white" if site.coalition_id is None else matplotlib.colormaps["Pastel2"](site.coalition_id % 7)


def _draw_stock(axes: Any, observation: Observation, site: Site | None, left: float, floor: float) -> None:
    """The warehouses share a scale; the depot, which can hold far more, has its own."""
    stock = list((site or observation.depot).stock.values())[: len(SKU_COLOURS)]
    peers: Any = observation.warehouses.values() if site else [observation.depot]
    full = max(8, *(shelf.units for peer in peers for shelf in peer.stock.values()))
    step, tallest = (CARD[0] - 16) / len(stock), CARD[1] - 2 * LINE - 4
    for k, shelf in enumerate(stock):
        x, top = left + k * step, tallest * shelf.units / full
        axes.add_patch(Rectangle((x + 0.15 * step, floor), 0.7 * step, top, color=SKU_COLOURS[k], zorder=3))
        if waiting := getattr(shelf, "reported_waiting", 0):
            y = floor + tallest * min(1, waiting / full)
            axes.plot([x + 0.1 * step, x + 0.9 * step], [y, y], color=INK, linewidth=1.5, zorder=4)


def _draw_deals(axes: Any, observation: Observation, cards: dict[str, Rectangle]) -> None:
    for entry in observation.feedback.answers:
        if entry.source and entry.target and entry.status in ("accepted", "rejected"):
            accepted, source, target = entry.status == "accepted", cards[entry.source], cards[entry.target]
            arrow = FancyArrowPatch(
                tuple(source.get_xy() + CARD / 2),
                tuple(target.get_xy() + CARD / 2),
                patchA=source,
                patchB=target,
                connectionstyle="arc3,rad=0.12" if accepted else "arc3,rad=0.25",
                arrowstyle="-|>",
                mutation_scale=14,
                color=ACCEPTED if accepted else REFUSED,
                linestyle="-" if accepted else "--",
                linewidth=min(3.5, 1 + entry.units / 3) if accepted else 1.2,
                zorder=1,
            )
            axes.add_patch(arrow)


def _draw_legend(figure: Any, skus: list[str]) -> None:
    keys: list[Any] = [Patch(color=colour) for colour in SKU_COLOURS[: len(skus)]]
    labels = [*skus[: len(keys)], "reported waiting", "moved last round", "refused"]
    keys += [
        Line2D([], [], color=INK),
        Line2D([], [], color=ACCEPTED),
        Line2D([], [], color=REFUSED, ls="--"),
    ]
    figure.legend(keys, labels, loc="lower center", ncols=-(-len(keys) // 2), frameon=False)
