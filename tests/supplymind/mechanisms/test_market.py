"""What a mechanism can do, worked by hand, and what it cannot."""

import math
import random
from collections import Counter

import pytest

from supplymind import Episode, MechanismError, UsageError
from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from tests.supplymind.tables import Table, busy, order, plain, replenish, transfer
from tests.supplymind.talks import Talk, lively, quiet

HOOKS = [
    f"{when}_{phase}" for phase in ("publish", "propose", "respond", "serve") for when in ("before", "after")
]


def in_round_0(act):
    return lambda market: market.round == 0 and act(market)


def test_each_hook_is_called_once_a_round_however_many_turns_it_has(doing):
    calls = []
    hooks = {
        hook: lambda market, hook=hook: calls.append((market.round, hook, len(market.deals)))
        for hook in HOOKS
    }
    talk = Talk(quiet({"a": 5}, mechanisms=doing(**hooks)))
    talk.turn(transfer("a", "b", 1))
    talk.close(transfer("a", "c", 1))
    deals = [0, 0, 0, 0, 0, 2, 2, 2]
    assert calls == [*zip([0] * 8, HOOKS, deals, strict=True), (1, "before_publish", 0)]


@pytest.mark.parametrize("hook", HOOKS)
def test_money_and_terms_count_in_their_own_round(doing, hook):
    def act(market):
        market.pay("a", "b", 3)
        market.pay(ORCHESTRATOR, DEPOT, 10)
        market.add_to_term("holding_cost", 2, "c")
        market.add_to_term("coalition_bonus", 0.5)

    table = Table(plain(mechanisms=doing(**{hook: in_round_0(act)})))
    feedback = table.play()
    assert (feedback.reward, feedback.terms["holding_cost"], table.view().budget) == (-1.5, 2, 90)
    assert table.utilities == {ORCHESTRATOR: -1.5, DEPOT: 10, "a": -3, "b": 3, "c": -2}
    assert table.play().reward == 0


@pytest.mark.parametrize("hook", HOOKS[:-1])
def test_stock_from_a_neighbour_fills_this_rounds_order_at_the_receivers_cost(doing, hook):
    mechanisms = doing(**{hook: in_round_0(lambda market: market.move_stock("a", "b", "rice", 2))})
    table = Table(
        plain({"a": 5}, orders=[order("b", 3)], transport={"handling_cost": 0.5}, mechanisms=mechanisms)
    )
    assert table.play().reward == 20 - 1
    assert (table.stock(), table.utilities["b"]) == ([3, 0, 0], 19)


def test_the_depot_needs_a_truck_and_drivers_go_on_loan(doing):
    def act(market):
        market.move_stock(DEPOT, "a", "rice", 4)
        market.move_stock("a", "b", "drivers", 1)

    changes = {"rice": {"depot_stock": 9}, "depot": {"trip_cost": 3}, "drivers": {"cost_per_km": 0.1}}
    table = Table(plain(mechanisms=doing(before_publish=in_round_0(act)), **changes))
    seen = table.view()
    assert (seen.depot.free_trucks, table.drivers(), seen.feedback.terms["transfer_cost"]) == (
        0,
        [3, 5, 4],
        0,
    )
    terms = table.play().terms
    assert (terms["central_replenishment_cost"], terms["transfer_cost"], table.stock()) == (3, 1, [4, 0, 0])


def test_the_orchestrator_sees_only_what_is_still_open(doing):
    mechanisms = doing(after_publish=in_round_0(lambda market: market.move_stock("a", "b", "rice", 2)))
    seen = Episode(
        plain({"a": 5}, {"offer_share": 1}, orders=[order("b", 3)], mechanisms=mechanisms)
    ).observation
    assert [signal.units for signal in (*seen.offers, *seen.requests) if signal.sku == "rice"] == [3, 1]


def test_what_a_proposal_holds_is_out_of_reach(doing):
    seen = []
    look = in_round_0(
        lambda market: seen.append((market.stock("a", "rice"), market.budget, market.free_trucks))
    )
    table = Table(
        plain({"a": 5}, rice={"depot_stock": 9}, mechanisms=doing(before_propose=look, after_propose=look))
    )
    table.play(transfer("a", "b", 2, 30), replenish("c", 1))
    assert seen == [(5, 100, 1), (3, 70, 0)]


def test_trust_changes_within_its_range_and_a_shortfall_is_the_truth(doing):
    def act(market):
        market.change_trust("a", 7)
        market.log("looked", trust=market.trust("a"), short=market.shortfall("b", "rice"))

    scenario = plain({"b": 1}, {"inflation": 2}, orders=[order("b", 3)], mechanisms=doing(before_publish=act))
    assert Episode(scenario).observation.events[0].data == {"trust": 1, "short": 2}


MISTAKES = {
    "it has 5 free": lambda market: market.move_stock("a", "b", "rice", 6),
    "from 0 up, not -1": lambda market: market.move_stock("a", "b", "rice", -1),
    "from 0 up, not 1.5": lambda market: market.move_stock("a", "b", "rice", 1.5),
    "unknown site or depot 'z'": lambda market: market.move_stock("a", "z", "rice", 1),
    "unknown site or depot -1": lambda market: market.move_stock(-1, "b", "rice", 1),
    "unknown SKU 'oats'": lambda market: market.move_stock("a", "b", "oats", 1),
    "unknown SKU 'drivers'": lambda market: market.move_stock("a", DEPOT, "drivers", 1),
    "to itself": lambda market: market.move_stock("a", "a", "rice", 1),
    "at most 6 units": lambda market: market.move_stock(DEPOT, "a", "rice", 7),
    "no free truck": lambda market: [market.move_stock(DEPOT, "a", "rice", 1) for _ in "12"],
    "shipments can be under way": lambda market: [
        market.move_stock("c", "a", "rice", 1) for _ in range(9999)
    ],
    "not nan": lambda market: market.pay("a", "b", math.nan),
    "not -2": lambda market: market.pay("a", "b", -2),
    "unknown seat 'bank'": lambda market: market.pay("a", "bank", 1),
    "its budget has 100 free": lambda market: market.pay(ORCHESTRATOR, "b", 101),
    "not inf": lambda market: market.add_to_term("late_penalty", math.inf),
    "unknown welfare term 'joy'": lambda market: market.add_to_term("joy", 1),
    "unknown site 'central_depot'": lambda market: market.change_trust(DEPOT, 1),
    "not '1'": lambda market: market.change_trust("a", "1"),
    "not JSON compliant": lambda market: market.log("x", size=math.nan),
    "cannot be written as JSON": lambda market: market.log("x", thing=object()),
    "ZeroDivisionError": lambda market: 1 / 0,
    "SystemExit": lambda market: exit(),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_names_the_mechanism_and_ends_the_episode(doing, words):
    mechanisms = doing(after_respond=MISTAKES[words])
    episode = Episode(plain({"a": 5, "c": 9999}, rice={"depot_stock": 9}, mechanisms=mechanisms))
    with pytest.raises(
        MechanismError, match=r"mechanism 'probe' failed in after\('respond'\) of round 0"
    ) as error:
        episode.step({})
    assert words in str(error.value) and "conftest.py, line" in str(error.value)
    with pytest.raises(MechanismError, match="cannot go on"):
        episode.step(transfer("nowhere", "b", 1))


def test_an_interrupted_round_cannot_go_on(doing):
    def interrupt(market):
        raise KeyboardInterrupt

    episode = Episode(plain(mechanisms=doing(after_propose=interrupt)))
    with pytest.raises(KeyboardInterrupt):
        episode.step({})
    with pytest.raises(MechanismError, match="interrupted"):
        episode.step(transfer("nowhere", "b", 1))


def test_observe_and_a_kept_market_change_nothing(doing):
    kept = []
    with pytest.raises(MechanismError, match="observe may only read"):
        Episode(plain(mechanisms=doing(observe=lambda seat, market: market.pay("a", "b", 1)))).play("noop")
    Episode(plain({"a": 1}, mechanisms=doing(after_publish=kept.append)))
    with pytest.raises(UsageError, match="only during the call"):
        kept[0].move_stock("a", "b", "rice", 1)


def holdings(world):
    """Each SKU's units on shelves and roads, by the lots, and the drivers."""
    goods = Counter(drivers=int((world.sites["free_drivers"] - world.sites["borrowed_drivers"]).sum()))
    goods["drivers"] += int(world.sites["lent_drivers"].sum())
    for shelves, lots in zip(world.shelves, world.lots, strict=True):
        for sku, shelf in enumerate(shelves):
            held = lots[sku, : shelf["lots"]]["units"]
            assert shelf["units"] == held.sum() and (held > 0).all()
            goods[sku] += int(shelf["units"])
    for load in world.shipments[: world.clock["shipments"]]:
        goods[int(load["sku"])] += int(load["units"])
    return goods


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("build", [busy, lively])
def test_goods_and_money_are_conserved_whatever_is_tried(doing, build, seed):
    luck, done = random.Random(seed), Counter()

    def meddle(market):
        world, seats = market._world, [*market.sites, DEPOT, ORCHESTRATOR]
        goods, budget = holdings(world), world.clock["budget"]
        for _ in range(6):
            ends, amount = (luck.choice(seats), luck.choice(seats)), luck.choice([-1, 0, 1, 1, 2, 5, 40])
            try:
                if luck.random() < 0.3:
                    market.pay(*ends, amount)
                    done["budget"] += amount * ((ends[1] == ORCHESTRATOR) - (ends[0] == ORCHESTRATOR))
                    budget += amount * ((ends[1] == ORCHESTRATOR) - (ends[0] == ORCHESTRATOR))
                else:
                    market.move_stock(*ends, luck.choice([*market.skus, "drivers"]), amount)
                    done["units"] += amount
            except UsageError:
                done["refused"] += 1
        assert holdings(world) == goods and world.clock["budget"] == pytest.approx(budget)
        assert (world.sites["free_drivers"] >= 0).all()

    episode = Episode(build(mechanisms=doing(**dict.fromkeys(HOOKS, meddle))), seed).play("random")
    assert done["units"] > 100 and done["refused"] > 100
    holdings(episode.game.world)


@pytest.mark.parametrize("build", [busy, lively])
def test_payments_leave_welfare_and_the_sum_of_utilities_alone(doing, build):
    def gamble(market):
        payer, payee = market.rng.choice([*market.sites, DEPOT], 2)
        market.pay(payer, payee, market.rng.uniform(0, 50))

    scenarios = build(), build(mechanisms=doing(**dict.fromkeys(HOOKS, gamble)))
    before, after = (Episode(each).play("reactive").game.total_utilities() for each in scenarios)
    assert before[ORCHESTRATOR] == after[ORCHESTRATOR] and before["a"] != after["a"]
    assert sum(before.values()) == pytest.approx(sum(after.values()))
