import copy
import itertools
import random

import pytest

from supplymind import Episode, Proposal, UsageError
from supplymind.analysis import hindsight_bound
from supplymind.game.rules.scripts import reservation_price
from supplymind.game.scenario import Scenario
from tests.supplymind.tables import (
    PLAIN,
    PLAIN_SITE,
    busy,
    defer,
    invite,
    loan,
    order,
    plain,
    procure,
    replenish,
    together,
    transfer,
)

NO_DEALS = {"transport": {"deals_per_round": 0}}
SHORTAGE = {"kind": "driver_shortage", "warehouse": "a", "round": 1, "rounds": 1, "factor": 0}

# Each has the welfare worked out by hand, and the proposals, by round, that reach it. Rice is worth 10.
TIGHT = {
    "nothing to do": (plain(), 0, {}),
    "holding, delivery and a stockout": (
        plain(
            {"a": 2},
            rice={"holding_cost": 0.5, "stockout_penalty": 4},
            drivers={"delivery_cost": 1},
            switches={"procurement": False},
            orders=[order("a", 3, round=2)],
        ),
        2 * (10 - 1) - 4 - 2 * 2 * 0.5,
        {},
    ),
    "a deferral is late twice": (
        plain({"a": 0}, rice={"late_penalty": 2, "depot_stock": 1}, orders=[order("a", 1)]),
        10 - 2 - 2,
        {0: together(replenish("a", 1), defer("a"))},
    ),
    "stock spoils on the road": (
        plain({"a": 3}, rice={"shelf_life": 2, "waste_penalty": 1}, orders=[order("c", 3, round=2)]),
        -3,
        {},
    ),
    "stock is not passed on within a round": (
        plain({"a": 1}, orders=[order("c", 1)], switches={"deferrals": False}),
        0,
        {},
    ),
    "capacity": (
        plain(
            {"a": 9}, transport={"transfer_capacity": 4, "handling_cost": 1}, rounds=1, orders=[order("b", 9)]
        ),
        4 * (10 - 1),
        {0: transfer("a", "b", 4)},
    ),
    "one deal a round": (
        plain(
            {"b": 9},
            warehouses={"a": {"drivers": 2}, "b": {"drivers": 0}, "c": {"drivers": 2}},
            transport={"deals_per_round": 1},
            drivers={"load": 2},
            rounds=1,
            orders=[order("b", 9)],
        ),
        2 * 2 * 10,  # a second deal would bring two more drivers
        {0: loan("a", "b", 2)},
    ),
    "the budget, with its income": (
        plain(
            {"a": 9}, {"greed": 1}, budget={"starting": 7, "income": 3}, rounds=2, orders=[order("b", 9, 1)]
        ),
        2 * 10,
        {1: transfer("a", "b", 2, price=10)},
    ),
    "trust and goodwill as they begin": (
        plain(
            {"a": 9},
            {"greed": 1},
            relationships={
                "trust_discount": 0.4,
                "goodwill_discount": 1,
                "fair_deal_gain": 1,
                "help_gain": 1,
            },
            budget={"starting": 6},
            rounds=1,
            orders=[order("b", 9)],
        ),
        3 * 10,  # at 5 × 0.8 × 0.5 a unit
        {0: transfer("a", "b", 3, price=6)},
    ),
    "trust that is earned": (
        plain(
            {"a": 9},
            {"greed": 1},
            relationships={"trust_discount": 1, "fair_deal_gain": 0.5},
            budget={"starting": 2.5},
            switches={"deferrals": False},
            orders=[order("b", 5), order("b", 6, round=1)],
        ),
        (1 + 6) * 10,  # the first unit takes the whole budget, and makes the rest free
        {0: transfer("a", "b", 1, price=2.5), 1: transfer("a", "b", 6)},
    ),
    "a coalition's discount and bonus": (
        plain(
            {"a": 9},
            {"greed": 1},
            coalitions={"discount": 0.5, "bonus": 0.25},
            transport={"handling_cost": 1},
            budget={"starting": 10},
            orders=[order("b", 9, round=1)],
        ),
        4 * (10 - 1 + 0.25),
        {0: invite("ab"), 1: transfer("a", "b", 4, price=10)},
    ),
    "no discount from a site that never joins": (
        plain(
            {"a": 9},
            {"greed": 1, "joins": "never"},
            coalitions={"discount": 0.5},
            budget={"starting": 10},
            orders=[order("b", 9, round=1)],
        ),
        2 * 10,
        {1: transfer("a", "b", 2, price=10)},
    ),
    "a truck must come back": (
        plain(
            rice={"depot_stock": 50},
            depot={"trip_cost": 3},
            rounds=5,
            orders=[order("a", 50, round=4)],
            **NO_DEALS,
        ),
        2 * (6 * 10 - 3),
        {0: replenish("a", 6), 2: replenish("a", 6)},
    ),
    "procurement is capped and slow": (
        plain(rice={"procurement_cost": 4, "holding_cost": 1}, rounds=4, orders=[order("a", 9, round=3)]),
        3 * (10 - 4 - 1),
        {0: procure(3), 2: replenish("a", 3)},
    ),
    "a loan": (
        plain(
            {"b": 9},
            warehouses={"a": {"drivers": 2}, "b": {"drivers": 1}, "c": {"drivers": 0}},
            drivers={"load": 2, "cost_per_km": 0.1},
            rounds=1,
            orders=[order("b", 9)],
        ),
        3 * 2 * 10 - 2 * 1,
        {0: loan("a", "b", 2)},
    ),
    "a driver who is away is spared a shortage": (
        plain(
            {"b": 2},
            warehouses={"a": {"drivers": 1}, "b": {"drivers": 0}, "c": {"drivers": 0}},
            drivers={"load": 2},
            disruptions=[SHORTAGE],
            switches={"deferrals": False},
            orders=[order("b", 2, round=1)],
        ),
        2 * 10,
        {0: loan("a", "b", 1)},
    ),
    "a supplier who tops up": (
        plain(
            warehouses={"a": {"top_up_to": {"rice": 5}}},
            rice={"holding_cost": 1},
            rounds=3,
            orders=[order("a", 2), order("a", 7, round=2)],
            **NO_DEALS,
        ),
        (2 + 5) * 10 - (3 + 5 + 0),
        {},
    ),
}


@pytest.mark.parametrize("name", TIGHT)
def test_the_bound_is_reached_in_hand_cases(name):
    scenario, welfare, proposals = TIGHT[name]
    episode = Episode(scenario)
    assert hindsight_bound(episode) == pytest.approx(welfare)
    while not episode.done:
        episode.step(proposals.get(episode.steps, {}))
    assert episode.result == pytest.approx(welfare)


def test_it_does_not_depend_on_how_far_the_game_has_gone():
    episode = Episode(busy())
    before = hindsight_bound(episode)
    assert hindsight_bound(episode.play("random")) == before


def test_what_it_cannot_bound_is_refused():
    for wrong in ("scarcity_negotiation", Episode("easy_dispatch")):
        with pytest.raises(UsageError, match="takes an Episode of SupplyMind"):
            hindsight_bound(wrong)
    with pytest.raises(UsageError, match="over the limit of 2,000,000"):
        hindsight_bound(Episode(plain(rounds=100_000)))


def tiny(seed):
    """Two sites, three rounds. With trust frozen and no ratchet, no price beats the reservation price."""
    pick = random.Random(seed).choice
    settings = plain(
        character={"greed": (0.3, 1), "dig_premium": 0.5, "keep": pick([0, 1])},
        rice={
            "demand": 1.2,
            "value_spread": 0.3,
            "stockout_penalty": 4,
            "late_penalty": 2,
            "holding_cost": 0.3,
            "waste_penalty": 1,
            "procurement_cost": 3,
            "shelf_life": pick([None, 2]),
            "grace": (0, 1),
            "depot_stock": pick([0, 1]),
        },
        rounds=3,
        orders=None,
        transport={"deals_per_round": 1, "transfer_capacity": 2, "handling_cost": 1},
        drivers={"load": 2, "cost_per_km": 0.1},
        depot={"truck_load": 1, "trip_cost": 1, "procurement_cap": 1, "procurement_rounds": 1},
        budget={"starting": 4, "income": 2},
        forecast={"rounds": 1},
        coalitions={"discount": 0.5, "bonus": 0.5, "longest": 1},
        penalties={"fairness": 0.5, "drained": 1},
    ).model_dump()
    settings["warehouses"] = {
        "a": PLAIN_SITE | {"size": 0.5, "drivers": 2, "stock": {"rice": 4}},
        "b": PLAIN_SITE | {"size": 1.5, "drivers": pick([0, 1]), "stock": {"rice": 1}},
    }
    return Scenario.parse(settings | {"roads": PLAIN["roads"][:2]})


def every_proposal(game):
    world, view = game.world, game.observe()
    deals = [{}]
    for (giver, source), (receiver, target) in itertools.permutations(enumerate("ab")):
        for good, deal in enumerate([transfer, loan]):
            for units in (1, 2):
                price = float(reservation_price(world, giver, receiver, good, units, 0))
                deals.append(deal(source, target, units, price))
    levers = [
        deals,
        [{}, invite("ab", 1)] if game.round < 2 else [{}],
        [{}, procure(1)][: 2 - (game.round > 0)],
    ]
    levers.append([{}, replenish("a", 1), replenish("b", 1)] if view.depot.stock["rice"].units else [{}])
    expiring = world.needs[:, 0]["expiring"] * (game.round < 2)
    levers += [[{}, defer(site)] for site, units in zip("ab", expiring, strict=True) if units]
    return [Proposal.model_validate(together(*entries)) for entries in itertools.product(*levers)]


def exhaustive_optimum(game):
    """A proposal with an entry that fails is dropped, as the same one without it is tried too."""
    if game.done:
        return 0.0
    best = -float("inf")
    for proposal in every_proposal(game):
        after = copy.copy(game)
        after.world = game.world.copy()
        reward, _ = after.step(proposal)
        if (after.world.entries["reason"][: after.world.clock["entries"]] == 0).all():
            best = max(best, reward + exhaustive_optimum(after))
    return best


def few_and_many(few, many):
    return [*range(few), *(pytest.param(seed, marks=pytest.mark.integration) for seed in range(few, many))]


@pytest.mark.parametrize("seed", few_and_many(2, 10))
def test_the_exhaustive_optimum_lies_between_the_reference_and_the_bound(seed):
    episode = Episode(tiny(seed), seed)
    optimum, bound = exhaustive_optimum(episode.game), hindsight_bound(episode)
    assert episode.play("reference").result - 1e-6 <= optimum <= bound + 1e-6


def random_scenario(seed):
    """Small and often extreme, so that the reference comes close to the bound or meets it."""
    pick = random.Random(seed).choice

    def sku():
        return {
            "shelf_life": pick([None, 1, 2, 3, 6]),
            "holding_cost": pick([0, 0.1, 3]),
            "waste_penalty": pick([0, 9]),
            "late_penalty": pick([0, 2]),
            "value_spread": pick([0, 0.3]),
            "depot_stock": pick([0, 3, 9]),
            "procurement_cost": pick([0, 6]),
            "grace": (0, pick([0, 2])),
        }

    def site():
        topped_up = {"top_up_to": {pick(["rice", "milk"]): 4}, "supply": {"rice": pick([0, 1.5])}}
        return {"size": pick([0, 1, 2]), "drivers": pick([0, 1, 3, 9])} | pick([{}, {}, topped_up])

    share = [0, 0.3, 1]
    return busy(
        rounds=pick([1, 2, 3, 6]),
        skus={"rice": sku(), "milk": sku()},
        warehouses={name: site() for name in "abcd"},
        supply={"share_of_demand": pick([0, 0.7, 1.5]), "starting_rounds": pick([0, 2])},
        transport={
            "km_per_round": pick([30, 200]),
            "deals_per_round": pick([0, 1, 6]),
            "transfer_capacity": pick([0, 2, 30]),
        },
        drivers={"load": pick([1, 3]), "loan_rounds": pick([1, 3])},
        depot={"trucks": pick([0, 2]), "truck_load": pick([0, 1, 4]), "procurement_rounds": pick([1, 2])},
        budget={"starting": pick([0, 5, 50]), "income": pick([0, 5])},
        shocks={"outage": {"chance": pick(share)}, "driver_shortage": {"chance": pick(share)}},
        relationships={name: pick(share) for name in PLAIN["relationships"]},
        coalitions={"discount": pick(share), "bonus": pick([0, 0.59])},
        penalties={"fairness": pick([0, 0.5]), "drained": pick([0, 1])},
        switches={name: pick([True, True, False]) for name in PLAIN["switches"]},
    )


@pytest.mark.parametrize("block", few_and_many(2, 12))
def test_no_policy_is_above_it(block):
    for seed in range(20 * block, 20 * block + 20):
        episode = Episode(random_scenario(seed), seed)
        bound = hindsight_bound(episode)
        for policy in ("noop", "random", "reactive", "reference"):
            assert copy.copy(episode).play(policy).result <= bound + 1e-6, (seed, policy)


# A site whose plain price is 5 a unit, and the least that each behaviour can bring that to
CHEAPER = {
    "reciprocate": ({"starting_trust": 1, "reciprocate": {"generosity": 0.8}}, 1),
    "turn": ({"turn": {"into": "cheap", "at": 0}}, 1),
    "collude": ({"collude": {"favour": 0.5}}, 2.5),
    "learn": ({"learn": {"spell": 1, "price_step": 1}}, 2.5),
}


@pytest.mark.parametrize("name", CHEAPER)
def test_it_allows_for_a_behaviour_that_lowers_a_price(name):
    character, price = CHEAPER[name]
    scenario = plain(
        {"a": 20},
        {"greed": 1} | character,
        orders=[order("b", 20, round=2)],
        budget={"starting": 5},
        personalities={"cheap": {"greed": 0.2}},
    )
    episode = Episode(scenario)
    assert hindsight_bound(episode) == pytest.approx(10 * 5 / price)
    episode.step({}), episode.step({})
    episode.step(transfer("a", "b", int(5 / price), 5))
    assert episode.total_reward == pytest.approx(10 * 5 / price)
