"""What holds whatever the scenario and whatever every seat does."""

from collections import Counter

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from supplymind.game.rules.codes import TERMS
from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from tests.supplymind.tables import (
    PLAIN,
    Table,
    busy,
    defer,
    invite,
    loan,
    match,
    procure,
    replenish,
    together,
    transfer,
)

ROUNDS = 10
quickly = settings(
    max_examples=40, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

seeds = st.integers(0, 2**64 - 1)
sites = st.sampled_from([*"abcd" * 4, "nowhere"])
skus = st.sampled_from(["rice", "milk"] * 6 + ["tea"])
counts = st.sampled_from([1, 1, 1, 2, 2, 3, 4, 7, 0, -1, 2**32 + 1])
prices = st.sampled_from([0, 0.01, 2.5, 4, 6, 9, 15, -1, 1e300])
entries = st.one_of(
    st.builds(transfer, sites, sites, counts, prices, skus),
    st.builds(match, sites, sites, counts, skus | st.just("drivers")),
    st.builds(loan, sites, sites, counts, prices),
    st.builds(replenish, sites, counts, skus),
    st.builds(procure, counts, skus),
    st.builds(defer, sites, skus),
    st.builds(invite, st.lists(sites, max_size=4), counts),
)
proposals = st.lists(entries, max_size=8).map(lambda chosen: together(*chosen))


@st.composite
def scenarios(draw):
    def number(low, high):
        return draw(st.integers(low, high))

    return busy(
        rounds=ROUNDS,
        skus={"milk": {"shelf_life": number(1, 9), "grace": (0, number(0, 4))}},
        warehouses={"c": {"drivers": number(0, 5), "size": number(0, 3)}},
        transport={
            "km_per_round": draw(st.sampled_from([15, 50, 500])),
            "deals_per_round": number(0, 6),
            "transfer_capacity": number(0, 30),
        },
        drivers={"loan_rounds": number(1, 5)},
        depot={"trucks": number(0, 3), "procurement_cap": number(0, 4), "procurement_rounds": number(1, 4)},
        budget={"income": number(0, 60)},
        switches={name: number(0, 7) < 7 for name in PLAIN["switches"]},
    )


def arrays_for(table, agents, rng):
    """Some agents play their script, some a point of their space, and some a corner of it."""
    actions = {}
    for agent in agents:
        action = rng.uniform(-1, 1, table.env.action_space(agent).shape)
        actions[agent] = [None, action, np.sign(action)][rng.integers(3)]
    return actions


def rounds_of(scenario, seed, plan):
    """Yields the table after each round, with the board as it was when the proposal was made."""
    table, rng = Table(scenario, seed), np.random.default_rng(seed)
    partners = [DEPOT, *scenario.warehouses]
    for proposal in plan:
        before = table.publish(**arrays_for(table, partners, rng))
        is_array = proposal is None
        action = rng.uniform(-1, 1, table.env.action_space(ORCHESTRATOR).shape) if is_array else proposal
        table.env.step({ORCHESTRATOR: action})
        feedback = table.respond(**arrays_for(table, partners, rng))
        assert not (is_array and any(answer.status == "illegal" for answer in feedback.answers))
        yield table, before, table.view()


any_play = given(scenarios(), seeds, st.lists(st.none() | proposals, min_size=ROUNDS, max_size=ROUNDS))


def accepted(view, *kinds):
    return [entry for entry in view.feedback.answers if entry.status == "accepted" and entry.kind in kinds]


def units_anywhere(view, sku):
    shelves = [holder.stock[sku] for holder in (view.depot, *view.warehouses.values())]
    on_the_road = sum(shipment.units for shipment in view.shipments if shipment.sku == sku)
    assert on_the_road == sum(shelf.inbound for shelf in shelves)
    assert all(sum(shelf.units_by_age) == shelf.units for shelf in shelves if shelf.units_by_age)
    return on_the_road + sum(shelf.units for shelf in shelves)


def delivered(view, sku):
    """By the suppliers, at the start of the view's round."""
    rates = [
        view.rules.suppliers[name][sku].per_round
        for name, site in view.warehouses.items()
        if not site.supplier_down and view.phase != "over"
    ]
    return sum(int(rate * (view.round + 1) + 1e-9) - int(rate * view.round + 1e-9) for rate in rates)


def check_units(before, after):
    for sku, facts in after.rules.skus.items():
        procured = sum(entry.units for entry in accepted(after, "procurement") if entry.sku == sku)
        served = sum(site.stock[sku].served for site in after.warehouses.values())
        wasted = after.feedback.terms["waste_penalty"] / facts.waste_penalty if facts.shelf_life else 0
        change = delivered(after, sku) + procured - served - wasted
        assert units_anywhere(after, sku) == units_anywhere(before, sku) + change


def check_drivers(scenario, view):
    now = min(view.round, view.total_rounds - 1)
    for name, site in view.warehouses.items():
        lent = sum(loan.drivers for loan in view.loans if loan.source == name)
        borrowed = sum(loan.drivers for loan in view.loans if loan.target == name and loan.arrives <= now)
        assert site.free_drivers + site.absent_drivers + lent - borrowed == scenario.warehouses[name].drivers
        assert (site.lent_drivers, site.borrowed_drivers) == (lent, borrowed)
        assert sum(shelf.served for shelf in site.stock.values()) <= scenario.drivers.load * sum(
            other.drivers for other in scenario.warehouses.values()
        )


def check_trucks(before, after):
    away = [back for back in before.depot.trucks_free_from if back > before.round]
    for entry in accepted(after, "replenishment"):
        away.append(before.round + 2 * after.rules.routes[DEPOT][entry.target].rounds)
    assert sorted(away) == sorted(back for back in after.depot.trucks_free_from if back > before.round)
    assert len(after.depot.trucks_free_from) == len(before.depot.trucks_free_from)


def check_money(before, after, utilities):
    deals, terms = accepted(after, "offer_match", "transfer", "loan"), after.feedback.terms
    paid = sum(entry.compensation for entry in deals)
    if before.budget is not None:
        income = after.rules.budget_income * (after.phase != "over")
        assert after.budget == approx(before.budget - paid + income, abs=1e-6)
    book_value = sum(e.units * after.rules.skus[e.sku].book_price for e in deals if e.sku != "drivers")
    shared = terms["transfer_cost"] + terms["fairness_penalty"] + terms["invalid_action_penalty"]
    partners = sum(utility for agent, utility in utilities.items() if agent != ORCHESTRATOR)
    assert partners == approx(after.feedback.reward + shared - terms["coalition_bonus"] + paid - book_value)


def numbers_in(data):
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from numbers_in(item)
    elif isinstance(data, int | float):
        yield data


def check_signs(table, after):
    may_be_negative = {"rules": True, "feedback": {"reward", "total_reward", "answers"}}
    assert min(numbers_in(after.model_dump(exclude=may_be_negative))) >= 0
    for site in after.warehouses:
        view = table.view(site)
        assert all(0 <= feeling <= 1 for feeling in [view.trust, *view.goodwill.values()])
        assert all(order.units > 0 for order in view.orders)


def check_reward(before, after, utilities):
    terms = after.feedback.terms
    gains = terms["fulfilled_value"] + terms["coalition_bonus"]
    assert tuple(terms) == TERMS
    assert after.feedback.reward == approx(gains - (sum(terms.values()) - gains), abs=1e-9)
    assert after.feedback.total_reward == approx(before.feedback.total_reward + after.feedback.reward)
    assert utilities[ORCHESTRATOR] == after.feedback.reward


@quickly
@any_play
def test_units_drivers_trucks_money_and_orders_are_conserved(scenario, seed, plan):
    for table, before, after in rounds_of(scenario, seed, plan):
        check_units(before, after)
        check_drivers(scenario, after)
        check_trucks(before, after)
        check_money(before, after, table.utilities)
    world, ordered = table.env.game.world, Counter()
    for site, units in world.orders[: world.hidden["orders"]][["site", "units"]].tolist():
        ordered[site] += units
    assert [record.served + record.lost for record in after.track_records.values()] == [
        ordered[site] for site in range(len(after.warehouses))
    ]


@quickly
@any_play
def test_nothing_goes_negative_and_the_reward_is_the_sum_of_its_terms(scenario, seed, plan):
    for table, before, after in rounds_of(scenario, seed, plan):
        check_signs(table, after)
        check_reward(before, after, table.utilities)
        assert table.env.state() in table.env.state_space


def terms_among_agreeable_sites(seed, plan, payment):
    table = Table(busy(rounds=ROUNDS, switches={"budget": False}), seed)
    for proposal in plan:
        priced = {
            name: [
                entry | {"compensation": payment} if "compensation" in entry else entry for entry in listed
            ]
            for name, listed in proposal.items()
        }
        table.propose(priced, transfer("a", "b", 1, payment), loan("d", "a", 1, payment))
        consent = {
            site: {
                "replies": [
                    {"proposal_id": e.proposal_id, "accept": True} for e in table.view(site).proposals
                ],
                "leave_coalition": False,
            }
            for site in "abcd"
        }
        yield table.respond(**consent).terms
    assert table.env.last_result["compensation_paid"] >= payment


@settings(quickly, max_examples=15)
@given(seeds, st.lists(proposals, min_size=ROUNDS, max_size=ROUNDS), st.floats(0.01, 1e6))
def test_payments_never_change_welfare_directly(seed, plan, payment):
    unpaid, paid = (list(terms_among_agreeable_sites(seed, plan, each)) for each in (0.0, payment))
    assert paid == unpaid
