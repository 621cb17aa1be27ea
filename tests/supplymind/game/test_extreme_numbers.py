"""Any legal number in any seat's action, however tiny or huge, leaves every built-in policy able to play."""

import json
import math
import random

import pytest

from supplymind import Episode, reactive
from supplymind.game.scenario import DEPOT
from supplymind_agents.llm.briefings import briefing_for
from tests.supplymind.tables import Table, busy, order, plain
from tests.supplymind.talks import lively

TINY = [0.0, -0.0, 5e-324, 1e-310, 1e-300, 1e-160, 1e-45, 1e-17]
PRICES, AMOUNTS, COUNTS = [*TINY, 1.0, 1e9], [*TINY, 1.0, 1e6], [0, 1, 10**9]
POLICIES = [
    "noop",
    "random",
    "reactive",
    "planner",
    "memoryless",
    "adaptive",
    "informed",
    "learned",
    "trained",
]


@pytest.mark.parametrize("ask", TINY)
def test_reactive_buys_all_that_is_wanted_at_a_tiny_ask(ask):
    seen = Table(plain({"a": 5}, orders=[order("b", 3)])).publish(
        a={"offers": [{"sku": "rice", "units": 5, "ask": ask}]}
    )
    assert [each["units"] for each in reactive(seen)["offer_matches"]] == [3]


class Extreme:
    """A partner."""

    def __init__(self):
        self.luck = None

    def __call__(self, seen):
        self.luck = self.luck or random.Random(seen.agent)
        pick, skus, sites = self.luck.choice, list(seen.rules.skus), list(seen.warehouses)
        action = {
            "replies": [
                {"proposal_id": each.proposal_id, "accept": pick([True, False])}
                | {"reason": "price_too_low", "counter_price": pick(PRICES)}
                for each in seen.proposals
            ]
        }
        if seen.talks:
            kinds = [("claim", topic) for topic in ("price", "honesty", "spare", "demand", "outage")]
            acts = (
                {
                    "kind": kind,
                    "topic": topic,
                    "about": pick(sites),
                    "sku": pick(skus),
                    "amount": pick(AMOUNTS),
                }
                for kind, topic in self.luck.sample([*kinds, ("promise", "spare")], 2)
            )
            action["messages"] = [{"to": ["all"], "act": act} for act in acts]
        if seen.agent == DEPOT:
            return action
        site = seen.warehouses[seen.agent]
        held = {sku: shelf.units for sku, shelf in site.stock.items()}
        held["drivers"] = site.free_drivers - site.borrowed_drivers
        action["offers"] = [
            {"sku": sku, "units": pick([0, most]), "ask": pick(PRICES)} for sku, most in held.items()
        ]
        action["requests"] = [{"sku": sku, "units": pick(COUNTS)} for sku in held]
        action["reports"] = {
            sku: {part: pick(COUNTS) for part in ("waiting", "expiring", "expected")} for sku in skus
        }
        if seen.talks:
            action["coalition_notes"] = [
                {"members": sites, "rounds": 2, "terms": {"split": pick([*TINY, 1])}}
            ]
        return action


@pytest.mark.parametrize("budget", [True, False])
@pytest.mark.parametrize("build", [busy, lively])
@pytest.mark.parametrize("policy", [*POLICIES, "reference"])
def test_a_built_in_policy_plays_legally_among_extreme_partners(policy, build, budget):
    partners = dict.fromkeys(["a", "b", "c", DEPOT], Extreme)
    episode = Episode(build(rounds=10, switches={"budget": budget}), partners=partners, trace=True).play(
        policy
    )
    assert math.isfinite(episode.result) and episode.game.metrics()["illegal_entries"] == 0
    if policy == "reactive":
        assert episode.trace.replay() is None


@pytest.mark.parametrize("build", [busy, lively])
def test_an_orchestrators_extreme_numbers_are_played_recorded_and_told(build):
    pick = random.Random(0).choice
    reals, wholes = [*PRICES, 1e12, 1.7e308, -1.7e308, -5e-324], [-(10**30), 1, 1, 1, 10**30]
    episode = Episode(build(switches={"budget": False}), trace=True)
    while not episode.done:
        deals = [
            {"from_warehouse": pick("abc"), "to_warehouse": "d", "sku": "rice", "units": pick(wholes)}
            | {"compensation": pick(reals)}
            | pick([{}, {"promise": {"payment": pick(reals), "help": pick(TINY), "due": episode.steps + 1}}])
            for _ in range(6)
        ]
        repayments = [{"promise_id": pick([0, 1, *wholes]), "amount": pick(reals)}]
        seen = episode.step({"inventory_transfers": deals, "repayments": repayments}).observation
        assert briefing_for(seen).situation() and json.dumps(seen.model_dump(), allow_nan=False)
    assert math.isfinite(episode.result) and episode.trace.replay() is None
