"""What holds with talks, whatever every seat does; and that no setting of theirs is dead."""

import copy
import random
from collections import Counter
from functools import cache

import pytest
from pytest import approx

from supplymind import Episode
from supplymind.game.scenario import DEPOT, ORCHESTRATOR, Scenario
from supplymind.game.scenario.talks import Manner
from tests.supplymind.game.test_properties import check_drivers, check_units
from tests.supplymind.tables import TALKS, defer, invite, loan, match, procure, replenish, together, transfer
from tests.supplymind.talks import Talk, lively, message, promising, repay, with_terms


class Meddler:
    """Any seat, using every lever at random, and often illegally."""

    def __init__(self):
        self.rng = random.Random(0)

    def __call__(self, view):
        rng, sites = self.rng, [*view.warehouses] * 4 + ["nowhere"]
        pick, due = rng.choice, view.round + rng.randint(0, 4)
        said = [self.message(sites, due) for _ in range(pick([0, 1, 1, 2, 6]))]
        note = with_terms(
            invite(rng.sample([*view.warehouses], 3), 3), split=rng.random(), closed=rng.random() < 0.3
        )
        if view.agent != ORCHESTRATOR:
            replies = [
                {"proposal_id": entry.proposal_id, "accept": rng.random() < 0.7} for entry in view.proposals
            ]
            moves = note if view.agent != DEPOT and view.talks.rules.pools_on and rng.random() < 0.2 else {}
            return together(*said, moves) | ({"replies": replies} if rng.random() < 0.5 else {})
        entries = [
            *said,
            pick([note, {}, {}]),
            pick([procure(1), defer(pick(sites)), replenish(pick(sites), 2)]),
        ]
        for _ in range(rng.randint(0, 4)):
            ends, price = (pick(sites), pick(sites)), pick([0, 2, 4, 7, 12])
            deal = pick(
                [
                    loan(*ends, 1, price),
                    *(transfer(*ends, rng.randint(1, 3), price, sku) for sku in ("rice", "milk")),
                ]
            )
            entries.append(
                pick([deal, promising(deal, payment=pick([0, 3, 9]), help=pick([0, 4, 20]), due=due)])
            )
        entries += [
            repay(debt.promise_id, pick([None, 1, 99])) for debt in view.talks.promises if rng.random() < 0.4
        ]
        entries += [match(offer.warehouse_id, pick(sites), 1, offer.sku) for offer in view.offers[:1]]
        return together(*entries) | {"keep_talking": rng.random() < 0.6}

    def message(self, sites, due):
        pick = self.rng.choice
        topic = pick(["price", "honesty", "honesty", "spare", "demand", "outage", "payment", "help"])
        act = {
            "kind": pick(["question", "claim", "promise", "warning"]),
            "topic": topic,
            "amount": pick([0, 1, 2, 9]),
        }
        act |= {"about": pick(sites), "sku": "rice", "due": due}
        return message(pick([*sites, "all", ORCHESTRATOR]), "word " * pick([0, 1, 50, 99]), **act)


def check_money(before, after, utilities):
    """Money that leaves the budget or a site reaches another site; the book price of what is sent is lost."""
    agreed = [entry for entry in after.feedback.answers if entry.status == "accepted"]
    paid = sum(entry.compensation for entry in agreed)
    assert after.budget == approx(before.budget - paid + after.rules.budget_income * (after.phase != "over"))
    deals = [entry for entry in agreed if entry.kind in ("offer_match", "transfer", "loan")]
    stock = [entry for entry in deals if entry.sku != "drivers"]
    route, terms = (lambda entry: after.rules.routes[entry.source][entry.target]), after.feedback.terms
    borne_by_nobody = terms["fairness_penalty"] + terms["invalid_action_penalty"] - terms["coalition_bonus"]
    borne_by_nobody += sum(route(entry).unit_cost * entry.units for entry in stock)
    borne_by_nobody += sum(route(entry).driver_cost * entry.units for entry in deals if entry not in stock)
    borne_by_nobody += after.talks.rules.turn_cost * (after.talks.last_rounds_turns - 1)
    book = sum(after.rules.skus[entry.sku].book_price * entry.units for entry in stock)
    assert utilities == approx(after.feedback.reward + borne_by_nobody + paid - book)
    assert len(deals) <= after.rules.deals_per_round
    assert sum(entry.units for entry in stock) <= after.rules.transfer_capacity


@pytest.mark.parametrize("seed", range(8))
def test_units_drivers_money_and_debts_are_conserved(seed):
    switches = {name: seed not in (place, 4) or place == seed - 4 for place, name in enumerate(TALKS)}
    scenario = lively(rounds=10, switches=switches, penalties={"invalid_action": 0}, budget={"income": 25})
    talk, meddler, ledger = Talk(scenario, seed), Meddler(), Counter()
    meddler.rng.seed(seed)
    while not talk.game.done:
        before = talk.publish(**{site: meddler(talk.view(site)) for site in scenario.warehouses})
        while talk.game.round == before.round:
            talk.act(
                {seat: meddler(talk.view(seat)) for seat in talk.game.network.agents if talk.game.acts(seat)}
            )
        after = talk.view()
        check_units(before, after)
        check_drivers(scenario, after)
        check_money(before, after, sum(talk.view(seat).last_utility for seat in talk.game.network.holders))
        ledger["paid"] += sum(
            e.compensation for e in after.feedback.answers if (e.kind, e.status) == ("repayment", "accepted")
        )
        settled, still_open = (
            [d for d in after.talks.promises if (d.status == "open") == o] for o in (False, True)
        )
        for debt in settled:
            assert debt.repaid <= debt.payment + 1e-9 and debt.delivered <= debt.help + 1e-9
            ledger.update(
                repaid=debt.repaid, missing=debt.payment + debt.help - debt.repaid - debt.delivered, debts=1
            )
        assert ledger["paid"] == approx(ledger["repaid"] + sum(debt.repaid for debt in still_open))
        assert ledger["missing"] == approx(sum(word.broken for word in after.talks.word.values()), abs=0.05)
        assert len(still_open) <= after.talks.rules.most_promises
    assert not still_open and ledger["debts"] == talk.game.world.talks["promises_made"]
    assert bool(ledger["debts"]) == switches["promises"]


@pytest.mark.parametrize(
    "partners", [{}, {"a": Meddler, "c": Meddler, DEPOT: Meddler}], ids=["scripts", "open"]
)
def test_any_play_replays_from_its_trace_and_from_a_copy(partners):
    episode, policy = Episode(lively(rounds=6), 1, pool="train", partners=partners, trace=True), Meddler()
    while episode.observation.talks.turn == 0:
        episode.step(policy(episode.observation))
    twin = copy.deepcopy(episode).play(Meddler)
    trace = episode.play(Meddler).trace
    assert twin.result == episode.result and trace.replay() is None
    assert (
        len(trace.rounds) == 6
        and sum(1 + len(line.get("turns", [])) for line in trace.rounds) == episode.steps
    )


def outcome(scenario, seed):
    steps = Episode(scenario, seed, pool="train").rollout(Meddler)
    return [
        (step.reward, step.observation.feedback.answers, step.observation.talks.messages) for step in steps
    ]


USUAL = lively(rounds=8, budget={"income": 30}, personalities={"plain": {"inflation": (0, 1.5)}})
SETTINGS = [(name, field) for name in TALKS for field in type(getattr(USUAL, name)).model_fields]
SETTINGS += [("manner", field) for field in Manner.model_fields]
# Random play seldom gets as far as these. test_turns.py and test_promises.py work each out by hand.
BY_HAND = ("concession", "ending_rounds", "gossip", "first_impression", "grudge", "broken_loss")
BY_HAND += ("credibility_loss", "mix_up_chance", "fickle", "voice", "penalty")  # in test_good_faith.py
SETTINGS = [setting for setting in SETTINGS if setting[1] not in BY_HAND]
usual_outcome = cache(lambda seed: outcome(USUAL, seed))


@pytest.mark.integration
@pytest.mark.parametrize(("section", "field"), SETTINGS)
def test_a_setting_changes_some_outcome(section, field):
    data = USUAL.model_dump()
    holder = data["personalities"]["plain"]["manner"] if section == "manner" else data[section]
    holder[field] = 0 if section == "manner" else 1 if holder[field] != 1 else 0
    assert any(outcome(Scenario.parse(data), seed) != usual_outcome(seed) for seed in range(12))
