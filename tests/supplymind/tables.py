"""Scenarios that state every setting, so that no test depends on a default or on a built-in task."""

import supplymind
from supplymind.game.scenario import DEPOT, ORCHESTRATOR, Scenario
from supplymind.harness.core.models import merged

PLAIN_SKU = {
    "value": 10,
    "value_spread": 0,
    "book_price": 5,
    "stockout_penalty": 0,
    "late_penalty": 0,
    "holding_cost": 0,
    "waste_penalty": 0,
    "procurement_cost": 0,
    "shelf_life": None,
    "demand": 0,
    "batch": 1,
    "due_within": 0,
    "grace": 0,
    "depot_stock": 0,
}
PLAIN_PERSONALITY = {
    "greed": 0,
    "keep": 0,
    "dig_premium": 0,
    "urgency_premium": 0,
    "ratchet": 0,
    "inflation": 0,
    "scarce_inflation": 0,
    "offer_share": 0,
    "safety_rounds": 0,
    "starting_trust": 0.5,
    "joins": "always",
    "leaves": "never",
}
PLAIN_SITE = {"size": 1, "drivers": 4, "personality": "plain"}
CALM = {"chance": 0}
TALKS = ("turns", "messages", "promises", "pools")  # game/talks/ has their tests

# Nothing costs anything, nothing is drawn, and a site gives its spare goods away.
#
#   depot --50 km-- a --10 km-- b --60 km-- c
#
# At 50 km a round, the depot is 1 round from a, 2 from b and 3 from c; a and c are 2 rounds apart.
PLAIN = {
    "rounds": 6,
    "skus": {"rice": PLAIN_SKU},
    "warehouses": dict.fromkeys("abc", PLAIN_SITE),
    "roads": [
        {"between": (DEPOT, "a"), "km": 50},
        {"between": ("a", "b"), "km": 10},
        {"between": ("b", "c"), "km": 60},
    ],
    "orders": [],
    "personalities": {"plain": PLAIN_PERSONALITY},
    "mix": {"plain": 1},
    "supply": {"share_of_demand": 0, "starting_rounds": 0},
    "transport": {
        "km_per_round": 50,
        "handling_cost": 0,
        "cost_per_km": 0,
        "deals_per_round": 4,
        "transfer_capacity": 20,
    },
    "drivers": {"load": 100, "delivery_cost": 0, "book_price": 10, "loan_rounds": 2, "cost_per_km": 0},
    "depot": {
        "trucks": 1,
        "truck_load": 6,
        "trip_cost": 0,
        "storage": 30,
        "procurement_cap": 3,
        "procurement_rounds": 2,
        "guarded_chance": 0,
        "reserve": 0.5,
    },
    "budget": {"starting": 100, "income": 0},
    "shocks": dict.fromkeys(("surge", "slump", "outage", "driver_shortage"), CALM),
    "forecast": {"rounds": 0, "noise": 0},
    "bargaining": {
        "fair_share": 0.4,
        "lowball_share": 0.5,
        "ask_margin": 0,
        "counter_chance": 0,
        "counter_margin": 0,
        "report_noise": 0,
    },
    "relationships": {
        "trust_discount": 0,
        "goodwill_discount": 0,
        "starting_goodwill": 0.5,
        "fade": 0,
        "fair_deal_gain": 0,
        "answered_request_gain": 0,
        "lowball_loss": 0,
        "ignored_request_loss": 0,
        "drained_loss": 0,
        "help_gain": 0,
        "refusal_loss": 0,
        "defection_loss": 0,
    },
    "coalitions": {"invitation_load": 1, "longest": 4, "discount": 0, "honesty": 0, "bonus": 0},
    "penalties": {"fairness": 0, "drained": 0, "drained_rounds": 2, "invalid_action": 0},
    "switches": {name: True for name, _ in Scenario.model_fields["switches"].default if name not in TALKS},
}

# Every mechanic is at work, and bites within a few rounds.
BUSY = merged(
    PLAIN,
    {
        "rounds": 14,
        "orders": None,
        "skus": {
            "rice": {
                "value_spread": 0.2,
                "stockout_penalty": 4,
                "late_penalty": 1,
                "holding_cost": 0.1,
                "procurement_cost": 6,
                "demand": 2,
                "due_within": (0, 1),
                "grace": (0, 1),
                "depot_stock": 12,
            },
            "milk": PLAIN_SKU
            | {
                "value": 12,
                "book_price": 4,
                "stockout_penalty": 3,
                "late_penalty": 2,
                "holding_cost": 0.2,
                "waste_penalty": 2,
                "procurement_cost": 7,
                "shelf_life": 4,
                "demand": 2,
                "batch": 2,
                "grace": (0, 1),
                "depot_stock": 4,
            },
        },
        "warehouses": {name: {"size": 1, "drivers": 3, "personality": None} for name in "abcd"},
        "roads": [*PLAIN["roads"], {"between": ("a", "d"), "km": 20}, {"between": ("b", "d"), "km": 25}],
        "personalities": {
            "plain": {
                "greed": (0.3, 0.8),
                "keep": (0.1, 0.5),
                "dig_premium": (0.3, 0.9),
                "urgency_premium": (0.2, 0.6),
                "ratchet": (0.5, 1),
                "inflation": (0.2, 0.8),
                "scarce_inflation": (0.2, 0.8),
                "offer_share": (0.3, 0.7),
                "safety_rounds": (0.5, 1.5),
            },
            "moody": PLAIN_PERSONALITY | {"greed": (1, 2), "joins": "when_needy", "leaves": "when_losing"},
        },
        "mix": {"plain": 3, "moody": 1},
        "supply": {"share_of_demand": 0.95, "starting_rounds": 2},
        "transport": {"handling_cost": 0.6, "cost_per_km": 0.01, "transfer_capacity": 10},
        "drivers": {"load": 3, "delivery_cost": 0.5, "cost_per_km": 0.05},
        "depot": {"trucks": 2, "truck_load": 4, "trip_cost": 2, "storage": 8, "guarded_chance": 0.5},
        "budget": {"starting": 20, "income": 8},
        "shocks": {
            "surge": {"chance": 0.1, "rounds": (2, 4), "factor": (2, 3)},
            "slump": {"chance": 0.2, "rounds": (3, 5), "factor": (0, 0.3)},
            "outage": {"chance": 0.05, "rounds": (1, 3)},
            "driver_shortage": {"chance": 0.1, "rounds": (2, 3), "factor": (0.2, 0.5)},
        },
        "forecast": {"rounds": 2, "noise": 0.3},
        "bargaining": {
            "ask_margin": (0.2, 0.8),
            "counter_chance": 0.5,
            "counter_margin": (0.1, 0.5),
            "report_noise": 0.4,
        },
        "relationships": dict.fromkeys(PLAIN["relationships"], 0.1)
        | {"trust_discount": 0.5, "goodwill_discount": 0.4, "starting_goodwill": 0.4},
        "coalitions": {"discount": 0.3, "honesty": 0.6, "bonus": 0.4},
        "penalties": {"fairness": 0.5, "drained": 1, "invalid_action": 3},
    },
)


def plain(stock=None, character=None, rice=None, **changes):
    """`stock` is each site's rice, `character` changes every site's personality, and `rice` the SKU."""
    shorthands = {
        "warehouses": {site: {"stock": {"rice": units}} for site, units in (stock or {}).items()},
        "personalities": {"plain": character or {}},
        "skus": {"rice": rice or {}},
    }
    return Scenario.parse(merged(merged(PLAIN, shorthands), changes))


def busy(**changes):
    return Scenario.parse(merged(BUSY, changes))


def order(site, units, round=0, sku="rice", **terms):
    return {"warehouse": site, "sku": sku, "units": units, "round": round, **terms}


def transfer(giver, receiver, units, price=0.0, sku="rice"):
    entry = {"from_warehouse": giver, "to_warehouse": receiver, "sku": sku, "units": units}
    return {"inventory_transfers": [entry | {"compensation": price}]}


def loan(lender, borrower, drivers, price=0.0):
    entry = {"from_warehouse": lender, "to_warehouse": borrower, "driver_count": drivers}
    return {"driver_loans": [entry | {"compensation": price}]}


def replenish(site, units, sku="rice"):
    return {"central_replenishments": [{"to_warehouse": site, "sku": sku, "units": units}]}


def procure(units, sku="rice"):
    return {"central_procurements": [{"sku": sku, "units": units}]}


def match(seller, buyer, units, sku="rice"):
    signals = {"offer_signal_id": f"{seller}:offer:{sku}", "request_signal_id": f"{buyer}:request:{sku}"}
    return {"offer_matches": [signals | {"units": units}]}


def defer(site, sku="rice"):
    return {"deferrals": [{"warehouse_id": site, "sku": sku}]}


def invite(members, rounds=3, note=""):
    return {"coalition_notes": [{"members": list(members), "rounds": rounds, "note": note}]}


def together(*entries):
    proposal = {}
    for entry in entries:
        for name, items in entry.items():
            proposal[name] = proposal.get(name, []) + items
    return proposal


class Table:
    """A game with every seat open, played a round at a time. A seat given no action plays its script."""

    def __init__(self, scenario, seed=0, **options):
        self.env = supplymind.parallel_env(scenario, reward="local", **options)
        self.env.reset(seed=seed)
        self.utilities = {}  # of the last round

    def view(self, agent=ORCHESTRATOR):
        return self.env.typed_observation(agent)

    def publish(self, **actions):
        if self.view().phase == "publish":
            self.env.step(actions)
        return self.view()

    def propose(self, *entries):
        self.publish()
        self.env.step({ORCHESTRATOR: together(*entries)})

    def respond(self, **actions):
        self.utilities = self.env.step(actions)[1]
        return self.view().feedback

    def play(self, *entries):
        self.propose(*entries)
        return self.respond()

    def wait(self, rounds):
        return [self.play() for _ in range(rounds)]

    def answers(self, *entries):
        """The reason against each entry, or "accepted"."""
        return [answer.reason or answer.status for answer in self.play(*entries).answers]

    def shelf(self, site, sku="rice"):
        view = self.view()
        return (view.depot if site == DEPOT else view.warehouses[site]).stock[sku]

    def stock(self, sku="rice"):
        return [site.stock[sku].units for site in self.view().warehouses.values()]

    def drivers(self):
        return [site.free_drivers for site in self.view().warehouses.values()]
