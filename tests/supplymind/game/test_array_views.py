"""The orchestrator's arrays, by hand. In `plain`, the typical stock is the mean starting stock."""

import numpy as np
import pytest

import supplymind
from supplymind.envs.orchestrator import SupplyMindEnv
from supplymind.game.views.acting import read_proposal
from supplymind.game.views.arrays import flows as levers
from supplymind.game.views.arrays.actions import decode_proposal
from supplymind.game.views.arrays.observations import FEATURES
from tests.supplymind.tables import (
    busy,
    defer,
    invite,
    loan,
    match,
    order,
    plain,
    procure,
    replenish,
    together,
    transfer,
)

STOCKED = {"a": 12, "b": 0, "c": 12}  # so the typical stock is 8


def flow(units):
    """A little under what makes that many of 8 typical units."""
    return np.sign(units) * (0.2 + 0.8 * (abs(units) - 0.5) / 8)


def decoded(scenario, shared=(0, 0), sku=(0, 0), sites=None, flows=None, deferred=""):
    sites, flows = sites or {}, flows or {}
    action = [*shared, *sku]
    action += [sites.get(site, {}).get(lever, 0) for site in "abc" for lever in range(levers.PER_SITE)]
    action += [value for site in "abc" for value in (flows.get(site, 0), 1.0 * (site in deferred))]
    game = supplymind.Episode(scenario).game
    decode_proposal(game.world, np.array(action, np.float32), np.zeros(12, np.int64))
    return read_proposal(game.network, game.world).model_dump(exclude_defaults=True)


def proposal(*entries):
    return supplymind.Proposal.model_validate(together(*entries)).model_dump(exclude_defaults=True)


def test_zero_and_the_dead_zone_propose_nothing():
    assert decoded(plain(STOCKED)) == {}
    assert decoded(plain(STOCKED), sku=(0.19, 0.49), flows={"a": -0.19, "b": 1}) == {}


def test_a_getter_is_served_by_the_nearest_giver_and_then_by_the_next():
    flows = {"a": flow(-2), "b": flow(3), "c": flow(-2)}
    assert decoded(plain(STOCKED), flows=flows) == proposal(
        transfer("a", "b", 2, 6), transfer("c", "b", 1, 3)
    )


def test_a_preference_outweighs_distance():
    flows, sites = {"a": flow(-2), "b": flow(2), "c": flow(-2)}, {"c": {levers.PREFERENCE: 1}}
    assert decoded(plain(STOCKED), sites=sites, flows=flows) == proposal(transfer("c", "b", 2, 6))


def test_the_keenest_getter_has_the_only_deal():
    scenario = plain(STOCKED, transport={"deals_per_round": 1})
    flows = {"a": -1, "b": flow(1), "c": flow(2)}
    assert decoded(scenario, flows=flows) == proposal(transfer("a", "c", 2, 6))


@pytest.mark.parametrize(("lever", "units", "total"), [(-1, 3, 0), (-0.5, 3, 4.5), (1, 2, 80)])
def test_prices_run_from_nothing_to_eight_book_prices_within_the_budget(lever, units, total):
    found = decoded(plain(STOCKED), sites={"a": {levers.PRICE: lever}}, flows={"a": -1, "b": flow(3)})
    assert found == proposal(transfer("a", "b", units, total))


def test_full_flows_reach_the_whole_capacity():
    scenario = plain({"a": 24}, budget={"starting": 1000})
    assert decoded(scenario, flows={"a": -1, "b": 1}) == proposal(transfer("a", "b", 20, 60))


@pytest.mark.parametrize(
    ("matching", "wanted", "entries"),
    [
        (0, 2, [match("a", "b", 2)]),
        (-1, 2, [transfer("a", "b", 2, 6)]),
        (0, 4, [transfer("a", "b", 4, 12)]),
        (1, 4, [match("a", "b", 2), transfer("a", "b", 2, 6)]),
    ],
)
def test_an_offer_is_taken_if_it_covers_enough(matching, wanted, entries):
    scenario = plain(STOCKED, {"greed": 0.4, "offer_share": 0.5}, orders=[order("b", 2)])
    assert decoded(scenario, shared=(0, matching), flows={"a": -1, "b": flow(wanted)}) == proposal(*entries)


def test_the_depot_ships_what_is_released_and_a_giver_the_rest():
    found = decoded(plain(STOCKED, rice={"depot_stock": 9}), sku=(0.4, 1), flows={"a": -1, "b": flow(3)})
    assert found == proposal(replenish("b", 2), procure(3), transfer("a", "b", 1, 3))


def test_loans_deferrals_and_invitations():
    sites = {
        "a": {levers.DRIVER_FLOW: -1, levers.INVITATION: 1},
        "b": {levers.DRIVER_FLOW: 0.5},
        "c": {levers.INVITATION: 0.6},
    }
    found = decoded(plain(STOCKED), shared=(1, 0), sites=sites, deferred="c")
    assert found == proposal(loan("a", "b", 2, 12), defer("c"), invite("ac", 4))


def test_the_observation_has_the_stated_parts():
    scenario = busy()
    env = SupplyMindEnv(scenario)
    observation, typed = env.reset(seed=1)[0], env.game.observe()
    assert observation.shape == (FEATURES.size(4, 2),)
    assert env.action_space.shape == (levers.LEVERS.size(4, 2),)
    shelves = observation[-8 * FEATURES.shelf :].reshape(4, 2, FEATURES.shelf)
    typical = [sku.typical_units for sku in typed.rules.skus.values()]
    units = [[shelf.units for shelf in site.stock.values()] for site in typed.warehouses.values()]
    assert shelves[:, :, 0] * typical == pytest.approx(np.array(units))
    depot = observation[FEATURES.shared :: FEATURES.sku][:2] * typical
    assert depot == pytest.approx([stock.units for stock in typed.depot.stock.values()])


def test_every_warehouse_sees_the_market_that_the_depot_sees():
    """The depot's is always worked out, and a later warehouse's is copied."""
    batch = supplymind.parallel_batch(3, busy())
    batch.action_space.seed(0)
    batch.reset(seed=0)
    market = 4 * 4 * 3  # four numbers for each of 4 sites, and for 2 SKUs and drivers
    for _ in range(6):
        seen = batch.step(batch.action_space.sample())[0]
        assert seen["depot"][..., -market:].any()
        assert (seen["warehouse"][..., -market:] == seen["depot"][..., -market:]).all()
