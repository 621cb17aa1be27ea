import pytest

import supplymind
from supplymind.game.baseline import Random
from supplymind.game.views.observed_board import screen
from supplymind.harness.core.rng import SplitMix64


def overreaching(rng, observation):
    sites, skus = [*observation.warehouses, "nowhere"], list(observation.rules.skus)
    signals = observation.offers and observation.requests

    def deal():
        ends = {"from_warehouse": rng.choice(sites), "to_warehouse": rng.choice(sites)}
        return ends | {"compensation": rng.uniform(-1, 30)}

    def goods():
        return {"sku": rng.choice(skus), "units": rng.integer(0, 8)}

    def match():
        offer, request = rng.choice(observation.offers), rng.choice(observation.requests)
        return {"offer_signal_id": offer.signal_id, "request_signal_id": request.signal_id, "units": 1}

    return {
        "central_replenishments": [{"to_warehouse": rng.choice(sites), **goods()} for _ in range(2)],
        "central_procurements": [goods()],
        "offer_matches": [match()] if signals else [],
        "inventory_transfers": [deal() | goods() for _ in range(5)],
        "driver_loans": [deal() | {"driver_count": rng.integer(1, 6)}],
        "deferrals": [{"warehouse_id": rng.choice(sites), "sku": rng.choice(skus)} for _ in range(3)],
        "coalition_notes": [{"members": rng.shuffled(sites)[:3], "rounds": rng.integer(0, 12)}],
    }


def test_screening_an_observation_finds_what_the_engine_finds():
    episode, rng, filler = supplymind.Episode("crisis_coalition", pool="train"), SplitMix64(1), Random()
    reasons = set()
    while not episode.done:
        seen = episode.observation
        proposal = overreaching(rng, seen) if seen.round % 4 else filler(seen)
        foreseen = [entry.explanation for entry in screen(seen, proposal)]
        answers = episode.step(proposal).observation.feedback.answers
        assert foreseen == [entry.explanation if entry.status == "illegal" else None for entry in answers]
        reasons |= {entry.reason for entry in answers if entry.status == "illegal"}
    assert len(reasons) >= 10


def test_screening_refuses_a_malformed_proposal():
    with pytest.raises(supplymind.ActionError, match="transfers"):
        screen(supplymind.Episode("scarcity_negotiation", pool="train").observation, {"transfers": []})
