"""Follows each site's price on a grid, by Bayes' rule. It may drift, or jump with a new character."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import NOBODY
from supplymind.game.rules.facts import book_price
from supplymind.game.rules.state import Board, Row
from supplymind_agents.planning.memory import (
    BLUFFS,
    CELL,
    CELLS,
    CHANCES,
    CHEAPEST,
    DEVIATIONS,
    GOUGES,
    LATENT_TYPES,
    RECIPROCATES,
    URGENCIES,
    Memory,
)

SURPRISE = 0.004  # the least likelihood of any evidence


@rule
def plain_worth(
    board: Board, memory: Memory, giver: int, receiver: int, good: int, units: int, promised: float
) -> float:
    """A deal's price, were the giver's own level the book price. It has `promised` other units before."""
    posterior, estimate = memory.posteriors[giver], memory.estimates[giver, good]
    coalition = memory.dealings[giver]["coalition"]
    allied = coalition != NOBODY and coalition == memory.dealings[receiver]["coalition"]
    dug = min(1.0 * units, max(0.0, units + promised - estimate["spare"]))  # out of its cushion
    return (
        book_price(board, good)
        * (units + posterior["dig_premium"] * dug)
        * (1 + posterior["urgency_premium"] * memory.estimates[receiver, good]["urgency"])
        * (1 - memory.market["goodwill_discount"] * memory.goodwill[giver, receiver])
        * max(0.01, 1 - board.rules["coalition_discount"] * allied)
    )


@rule
def _trust_shift(memory: Memory, site: int, latent: int) -> float:
    discount = memory.settings["generosity"] if latent & RECIPROCATES else memory.settings["plain_generosity"]
    return math.log(1 - discount / (1 + discount) * memory.standings[site]["trust"])


@rule
def _bluff_shift(memory: Memory, site: int, latent: int) -> float:
    markup = memory.settings["bluff_markup"]
    return math.log((1 + markup * memory.standings[site]["bluff"]) / (1 + markup)) if latent & BLUFFS else 0.0


@rule
def _urgency_shift(memory: Memory, latent: int, urgency: float) -> float:
    return math.log(1 + memory.settings["gouge"] * urgency) if latent & GOUGES else 0.0


@rule
def _step(z: float) -> float:
    """From 0 to 1 like the normal distribution function, with heavier tails and no exponential."""
    return 0.5 + 0.5 * z / math.sqrt(1 + z * z)


@large_rule
def read_answer(memory: Memory, site: int, price: float, urgency: float, side: int, sd: float) -> None:
    """The least that it takes lay below (`side` -1) or above (1) `price`, a multiple of the book price."""
    limit = math.log(max(price, 1e-3)) - CHEAPEST
    for latent in range(LATENT_TYPES):
        odds = memory.odds[site, latent]
        edge = limit - memory.shifts[site, latent] - _urgency_shift(memory, latent, urgency)
        for cell in range(CELLS):
            odds[cell] *= SURPRISE + _step(side * (cell * CELL - edge) / sd)


@large_rule
def read_quote(
    memory: Memory, site: int, level: float, least: float, listed: float, urgency: float, variance: float
) -> None:
    """Its words suggest the log price `level`, and rule out one above `least`. They show no concession.

    A site that takes less than `listed` talks as if it wanted that.
    """
    for latent in range(LATENT_TYPES):
        odds = memory.odds[site, latent]
        shift = CHEAPEST + _trust_shift(memory, site, latent) + _urgency_shift(memory, latent, urgency)
        for cell in range(CELLS):
            named = cell * CELL + shift
            bell = 1 / (1 + (max(named, listed) - level) ** 2 / (8 * variance))
            odds[cell] *= SURPRISE + bell**4 * _step((least - named) / CELL)


@rule
def read_asks(board: Board, memory: Memory, site: int) -> None:
    """What asks add to a price is learnt too, from how they differ from all else that it knows."""
    count, total, least, settings = 0, 0.0, math.inf, memory.settings
    for good in range(board.rules["skus"] + 1):
        if board.signals[site, good]["offer"] > 0:
            ask = math.log(max(1e-3, board.signals[site, good]["ask"] / book_price(board, good)))
            count, total, least = count + 1, total + ask, min(least, ask)
    if count > 0:
        level = total / count - settings["ask_markup"] - memory.market["ask_markup"]
        variance = settings["ask_sd"] ** 2 / count + settings["ask_bias"] ** 2
        read_quote(
            memory,
            site,
            level,
            least - settings["least_markup"],
            math.log(settings["list_price"]),
            1.0,
            variance,
        )
        memory.market["ask_markup"] += settings["ask_learning"] * (level - _named_level(memory, site))


@rule
def _named_level(memory: Memory, site: int) -> float:
    total, level, listed = 0.0, 0.0, math.log(memory.settings["list_price"])
    for latent in range(LATENT_TYPES):
        shift = CHEAPEST + _trust_shift(memory, site, latent) + _urgency_shift(memory, latent, 1.0)
        for cell in range(CELLS):
            total += memory.odds[site, latent, cell]
            level += memory.odds[site, latent, cell] * max(listed, cell * CELL + shift)
    return level / total


@rule
def weigh_types(memory: Memory, site: int, bit: int, if_it_has: float, if_not: float) -> None:
    for latent in range(LATENT_TYPES):
        odds = memory.odds[site, latent]
        for cell in range(CELLS):
            odds[cell] *= if_it_has if latent & bit else if_not


@rule
def normalise(memory: Memory, site: int) -> None:
    total = reciprocates = bluffs = 0.0
    for latent in range(LATENT_TYPES):
        weight = 0.0
        for odd in memory.odds[site, latent]:
            weight += odd
        total += weight
        reciprocates += weight * (latent & RECIPROCATES > 0)
        bluffs += weight * (latent & BLUFFS > 0)
    weigh_types(memory, site, 0, 1.0, 1 / total)
    standing = memory.standings[site]
    standing["reciprocates"] = standing["touchy"] = reciprocates / total
    standing["bluffs"] = bluffs / total


@large_rule
def let_time_pass(memory: Memory, site: int) -> None:
    """The more a latent type says that the price has just moved, the less sure it is of by how much."""
    settings = memory.settings
    change = settings["change_odds"] / (1 + settings["change_odds"])
    normalise(memory, site)
    for latent in range(LATENT_TYPES):
        odds, fresh = memory.odds[site, latent], memory.prior[latent]
        shift = _trust_shift(memory, site, latent) + _bluff_shift(memory, site, latent)
        moved = settings["shift_sd"] * (shift - memory.shifts[site, latent])
        memory.shifts[site, latent] = shift
        _blur(odds, min(4.0, (settings["price_drift"] ** 2 + moved**2) / CELL**2))
        for cell in range(CELLS):
            odds[cell] += change * (fresh[cell] - odds[cell])


@rule
def _blur(odds: Row, variance: float) -> None:
    """`variance` is in cells."""
    while variance > 0:
        share, before = min(variance, 0.6) / 2, odds[0]
        for cell in range(CELLS):
            here = odds[cell]
            odds[cell] += share * (before + odds[min(cell + 1, CELLS - 1)] - 2 * here)
            before = here
        variance -= 0.6


@large_rule
def work_out_prices(memory: Memory, site: int, alike: range) -> None:
    """For each urgency, the prices that have each of `CHANCES`, by the evidence of the sites `alike`."""
    density, posterior = memory.density, memory.posteriors[site]
    for urgency in range(URGENCIES):
        density[:] = 0.0
        for other in alike:
            for latent in range(LATENT_TYPES):
                shift = memory.shifts[other, latent] + _urgency_shift(memory, latent, urgency / 2)
                _add_shifted(density, memory.odds[other, latent], shift / CELL)
        cell, below = 0, 0.0
        for rung in range(len(CHANCES)):
            wanted = CHANCES[rung] * len(alike)
            while below + density[cell] < wanted and cell < CELLS - 1:
                cell, below = cell + 1, below + density[cell]
            level = CHEAPEST + CELL * (cell - 0.5 + (wanted - below) / density[cell])
            set_price(memory, site, urgency, rung, level)
        if urgency == 0:
            mean = square = 0.0
            for cell in range(CELLS):
                mean += density[cell] / len(alike) * cell
                square += density[cell] / len(alike) * cell**2
            posterior["level"] = CHEAPEST + CELL * mean
            posterior["level_sd"] = CELL * math.sqrt(max(0.0, square - mean**2))


@rule
def set_price(memory: Memory, site: int, urgency: int, rung: int, level: float) -> None:
    level += memory.settings["bid_sd"] * DEVIATIONS[rung]
    memory.prices[site, urgency, rung] = math.exp(level) * memory.settings["price_factor"]


@rule
def _add_shifted(density: Row, odds: Row, cells: float) -> None:
    whole = math.floor(cells)
    part = cells - whole
    before = 0.0
    for cell in range(CELLS):
        density[min(CELLS - 1, max(0, cell + whole))] += odds[cell] * (1 - part) + before * part
        before = odds[cell]
    density[min(CELLS - 1, max(0, CELLS + whole))] += before * part
