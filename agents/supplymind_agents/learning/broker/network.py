"""The broker's network. Cells share their weights, as do holders, so one set serves a network of any size.

For each cell it gives curves, over the number of lots, and coefficients. `logits.py` adds them up to the
logit of every possible entry.
"""

import numpy as np

from supplymind_agents.learning.broker.features import MOST_LOTS, Features
from supplymind_agents.learning.networks import APART, Array, Layers

WIDTH, MEMORY = 48, 32

POINTS = MOST_LOTS + 1  # of a curve, from no lots
CURVES = 5
# What lots are worth if they arrive now, in the next round or later; what giving them costs; their log price.
GET_NOW, GET_NEXT, GET_LATER, GIVE, PRICE = range(0, CURVES * POINTS, POINTS)
COEFFICIENTS = 25
(
    ASKING,  # these are parts of an entry's logit
    MATCHING,
    OFFERED,
    RECEIVING,
    MONEY,
    MONEY_SPENT,
    OVER_BUDGET,
    DISTANCE,
    ALLIES,
    REFUSALS,
    OWING,
    OBLIGING,
    ASKED_AGAIN,
    ALLY_PRICE,  # these are parts of its log price
    URGENT_PRICE,
    HELPED_PRICE,
    OWING_PRICE,
    REFUSED_PRICE,
    PRICE_SPREAD,
    FAIR,  # whether to pay the fair price instead
    FAIR_GAP,
    DEFER,
    DEFER_GOT,
    DEFER_COMING,
    INVITE,  # of a site's drivers' cell; the depot's says whether to invite anyone
) = range(CURVES * POINTS, CURVES * POINTS + COEFFICIENTS)
# A talking broker's further outputs. The first is a giver's, and the others are those of the depot's drivers.
TALK_OUTPUTS = 5
PROBE, GO_ON, GO_ON_ASKED, GO_ON_PROBED, SPLIT = range(INVITE + 1, INVITE + 1 + TALK_OUTPUTS)
HINTS = 6  # hidden facts that it learns to guess, which teaches the memory what to keep

# A curve is a line plus smooth steps, each of which has a place, a steepness and a height.
_STEPS = (GET_NOW, GET_NOW, GET_NEXT, GET_LATER, GIVE, GIVE, PRICE)


def _curve_matrices() -> tuple[Array, ...]:
    """Products with constant matrices are several times as quick as broadcasting over so short an axis."""
    steps, lots = len(_STEPS), np.arange(MOST_LOTS)
    count = 3 * steps + CURVES + COEFFICIENTS
    argument, height = np.zeros((2, count, steps, MOST_LOTS), np.float32)
    summed = np.zeros((steps, MOST_LOTS, CURVES * POINTS + COEFFICIENTS), np.float32)
    direct = np.zeros((count, CURVES * POINTS + COEFFICIENTS), np.float32)
    for step, curve in enumerate(_STEPS):
        argument[step, step], argument[steps + step, step], height[2 * steps + step, step] = 6, -0.3 * lots, 1
        totals = np.eye(MOST_LOTS) * 0.5 if curve == PRICE else np.triu(np.ones((MOST_LOTS, MOST_LOTS)))
        summed[step, :, curve + 1 : curve + POINTS] = totals
    for row, curve in enumerate(range(0, CURVES * POINTS, POINTS), 3 * steps):
        direct[row, curve : curve + POINTS] = 0.5 if curve == PRICE else 0.3 * np.arange(POINTS)
    direct[-COEFFICIENTS:, -COEFFICIENTS:] = np.eye(COEFFICIENTS)
    signs = np.array([[1.0 if curve < GIVE else -1.0] for curve in _STEPS], np.float32)
    argument *= signs  # lots are worth less and less, and cost more and more
    slope = (-1.2 * signs * lots).astype(np.float32).ravel()
    return (
        argument.reshape(count, -1),
        slope,
        height.reshape(count, -1),
        summed.reshape(len(slope), -1),
        direct,
    )


_MATRICES = _curve_matrices()


def broker_network(remembers: bool, talks: bool, layers: Layers, batch: Array) -> tuple[Array, Array]:
    """`batch` has a row of words for each `Features`. The value is given cell by cell."""
    row = Features(batch.reshape(-1))

    def table(name: str) -> Array:
        return layers.array(row.across(name, len(batch)))

    cells, sites = table("cell_features"), table("site_features")
    count, holders, goods, _ = cells.shape

    def mix(name: str, *inputs: Array) -> Array:
        """Larger parts come first, and smaller ones are spread over them."""
        total = layers.linear(f"{name}_0", inputs[0], WIDTH, 1.4)
        for index, more in enumerate(inputs[1:], 1):
            total += layers.linear(f"{name}_{index}", more, WIDTH, 0.7)
        return layers.relu(total)

    def mean(values: Array, axis: int) -> Array:
        return values.sum(axis=axis, keepdims=True) / values.shape[axis]

    site = mix("site_in", sites.reshape(count, holders, 1, -1))
    if talks:  # its layers start at 0, so that they can be added to a broker that has learnt already
        site = site + layers.linear("site_talks", table("talk_sites"), WIDTH, 0.0)[:, :, None]
    if remembers:
        site = mix("site_memory", site, layers.recur("memory", site, MEMORY))
    cell = mix("cell_in", cells, site)
    if talks:
        cell = cell + layers.linear("cell_talks", table("talk_cells"), WIDTH, 0.0)
    cell = mix("cell_up", cell)
    hints = layers.linear("hints", cell, HINTS, 0.3)
    warehouses = layers.array(np.append(np.full(holders - 1, 1 / (holders - 1), np.float32), np.float32(0)))
    site = mix("site_up", site, mean(cell, 2))
    good = (warehouses @ cell.reshape(count, holders, -1)).reshape(count, 1, goods, -1)
    shared = (warehouses @ site.reshape(count, holders, -1)).reshape(count, 1, 1, -1)
    cell = mix("cell_down", cell, site, mix("good", good, shared))
    cell = cell + mix("cell_out", cell)

    argument, slope, height, summed, direct = map(layers.array, _MATRICES)
    raw = layers.linear("curves", cell, len(direct), 0.1)
    curves = (layers.sigmoid(raw @ argument + slope) * (raw @ height + 0.5)) @ summed + raw @ direct
    appraised = mix(f"{APART}_out", mix(f"{APART}_in", layers.detached(cell), cells))
    values = 0.2 * layers.linear(f"{APART}_value", appraised, 1, 0.01).reshape(count, -1)
    talk = [layers.linear("talk", cell, TALK_OUTPUTS, 0.0)] if talks else []
    return layers.join([curves, *talk, hints], 3), values
