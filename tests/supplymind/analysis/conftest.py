"""Small worlds in which everything can be worked out by hand."""

import itertools

import pytest

from supplymind import Episode, Scenario

PERSONALITIES = {
    "kind": {"greed": 0.25},  # takes 1 a unit
    "greedy": {"greed": 1.0, "inflation": 1.0, "offer_share": 0.1},  # takes 4, and reports double
    "fickle": {"greed": 0.25, "leaves": "when_net_giver"},
    "hermit": {"greed": 100, "joins": "never"},
}
STILL = ("trust_discount", "goodwill_discount", "fade", "fair_deal_gain", "answered_request_gain")
STILL += ("lowball_loss", "ignored_request_loss", "drained_loss")


def build(sites, orders, rounds, **settings):
    """`sites` gives each one's personality and rice. A unit served earns 10, and a unit moved costs 1."""
    return Scenario.parse(
        {
            "name": "by_hand",
            "rounds": rounds,
            "skus": {"rice": {"value": 10, "book_price": 4, "stockout_penalty": 0, "holding_cost": 0}},
            "warehouses": {
                name: {"personality": kind, "stock": {"rice": rice}, "drivers": 9}
                for name, (kind, rice) in sites.items()
            },
            "roads": [
                {"between": pair, "km": 1} for pair in itertools.combinations([*sites, "central_depot"], 2)
            ],
            "personalities": PERSONALITIES,
            "orders": [
                {"round": r, "warehouse": site, "sku": "rice", "units": units} for r, site, units in orders
            ],
            "transport": {
                "handling_cost": 1,
                "cost_per_km": 0,
                "deals_per_round": 9,
                "transfer_capacity": 99,
            },
            "drivers": {"delivery_cost": 0, "load": 9},
            "budget": {"starting": 200, "income": 0},
            "forecast": {"rounds": 0, "noise": 0},
            "penalties": {"fairness": 0, "drained": 0, "invalid_action": 0},
            "coalitions": {"bonus": 0, "discount": 0, "honesty": 0, "longest": 9, "invitation_load": 1},
            "bargaining": {
                "fair_share": 0.25,
                "counter_chance": 1,
                "counter_margin": 0.25,
                "ask_margin": 0.5,
                "report_noise": 0,
            },
            "relationships": dict.fromkeys(STILL, 0)
            | {"starting_goodwill": 0.5, "help_gain": 0.1, "refusal_loss": 0.05, "defection_loss": 0.2},
            "switches": {"loans": False},
        }
    ).changed(**settings)


def transfers(*deals):
    fields = ("from_warehouse", "to_warehouse", "units", "compensation")
    return {"inventory_transfers": [dict(zip(fields, deal, strict=True), sku="rice") for deal in deals]}


@pytest.fixture(scope="session")
def world():
    return build


@pytest.fixture(scope="session")
def move():
    return transfers


@pytest.fixture(scope="session")
def note():
    return '</script><img src=x onerror="window.ran=1"> $x$ \u2028 <!--'


@pytest.fixture(scope="session")
def story(note):
    """Five rounds, in which `poor` needs rice, `greedy` haggles and defects, and `hermit` keeps out."""
    sites = {"kind": ("kind", 20), "greedy": ("greedy", 20), "poor": ("kind", 0), "hermit": ("hermit", 0)}
    orders = [(1, "poor", 3), (2, "poor", 2), (2, "hermit", 4), (2, "greedy", 1), (3, "poor", 2)]
    episode = Episode(build(sites, orders, 5), trace=True)
    for action in (
        {"coalition_notes": [{"members": list(sites), "rounds": 3, "note": note}]},
        transfers(("kind", "poor", 3, 3.0)),
        transfers(("greedy", "poor", 2, 2.0), ("nobody", "poor", 1, 1.0)),  # fair, so refusing is defecting
        transfers(("greedy", "poor", 2, 10.0)),  # the counter price: 2 × 4 × 1.25
        transfers(("poor", "kind", 1, 1.0)),  # it has none
    ):
        episode.step(action)
    return episode.trace


def build_talks(sites, orders, rounds, **settings):
    """A pooled unit gains 10, and each member pays 0.5 a round for each fellow. A further turn costs 1."""
    manner = {"opening": 0, "patience": 2, "candour": 1, "faith": 0.5, "initiative": 0}
    manner |= {"clannishness": 0.25, "tolerance": 100}
    manners = {
        "kind": {},
        "greedy": {"opening": 1, "candour": 0},
        "fickle": {"tolerance": 0.75},
        "hermit": {},
    }
    return build(
        sites,
        orders,
        rounds,
        switches=dict.fromkeys(["turns", "messages", "promises", "pools"], True),
        personalities={name: {"manner": manner | own} for name, own in manners.items()},
        turns={"most": 3, "cost": 1, "concession": 0.5, "walk_out_loss": 0},
        messages={"longest": 280, "per_phase": 4, "notice_rounds": 3},
        promises={"interest": 0, "ending_rounds": 1, "credit_line": 50},
        pools={"load": 4, "upkeep": 0.5, "reluctance": 0, "wariness": 0},
    ).changed(**settings)


@pytest.fixture(scope="session")
def talk_world():
    return build_talks


@pytest.fixture(scope="session")
def parley(note):
    """Six rounds: a bargain of three turns, a promise kept and one broken, a walk-out, and then a pool."""
    sites = {"kind": ("kind", 20), "greedy": ("greedy", 20), "poor": ("kind", 0)}
    orders = [(0, "poor", 2), (1, "poor", 2), (2, "poor", 1), (4, "poor", 3)]
    episode, more = Episode(build_talks(sites, orders, 6), trace=True), {"keep_talking": True}
    question = {
        "to": ["greedy"],
        "text": note,
        "act": {"kind": "question", "topic": "price", "about": "greedy"},
    }
    on_credit = transfers(("kind", "poor", 2, 0.0))
    on_credit["inventory_transfers"][0]["promise"] = {"payment": 6, "due": 3}
    empty_word = {"to": ["greedy"], "act": {"kind": "promise", "topic": "help", "amount": 8, "due": 2}}
    for action in (
        transfers(("greedy", "poor", 2, 4.0)) | more | {"messages": [question]},  # it wants 16, and names 20
        transfers(("greedy", "poor", 2, 8.0)) | more,  # 12, and 15
        transfers(("greedy", "poor", 2, 10.0)),
        on_credit | {"messages": [empty_word], "beliefs": {"greedy": {"price": 1.5}}},
        transfers(("greedy", "poor", 1, 2.0)) | more | {"repayments": [{"promise_id": 1}]},
        transfers(("greedy", "poor", 1, 0.0)) | more,  # a lowball is too much for its patience
        transfers(("greedy", "poor", 1, 9.0), ("kind", "poor", 1, 1.0)),
        {"coalition_notes": [{"members": ["kind", "poor"], "rounds": 2, "terms": {"split": 0.3}}]},
        {},
        {},
    ):
        episode.step(action)
    return episode.trace
