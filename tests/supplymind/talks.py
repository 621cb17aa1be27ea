"""Scenarios with talks in which nothing happens unless a test asks for it, and a table to play them at."""

from supplymind.game.case import Game
from supplymind.game.phases import EVERY_PHASE
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.harness.core.models import merged
from tests.supplymind.tables import TALKS, busy, plain, together

PLAIN_MANNER = {
    "opening": 0,
    "patience": 2,
    "candour": 1,
    "faith": 0.5,
    "initiative": 0,
    "clannishness": 0.25,
    "tolerance": 100,
}
PLAIN_TALKS = {
    "switches": dict.fromkeys(TALKS, True),
    "turns": {"most": 3, "cost": 0, "concession": 0.5, "walk_out_loss": 0},
    "messages": {"longest": 40, "per_phase": 4, "notice_rounds": 2, "found_out_chance": 0, "lie_loss": 0},
    "promises": {
        "longest": 3,
        "most_open": 3,
        "credit_line": 100,
        "help_worth": 1,
        "interest": 0,
        "ending_rounds": 1,
        "gossip": 0.5,
        "first_impression": 10,
        "grudge": 2,
        "kept_gain": 0,
        "broken_loss": 0,
    },
    "pools": {"load": 10, "upkeep": 0, "closed_premium": 1, "reluctance": 0, "wariness": 10},
    "bargaining": {"counter_chance": 1},
}
BUSY_TALKS = {
    "switches": dict.fromkeys(TALKS, True),
    "personalities": {
        name: {"manner": {"initiative": 0.3, "clannishness": (0, 1)}} for name in ("plain", "moody")
    },
    "promises": {"most_open": 4, "longest": 3},
    "pools": {"load": 3},
}


def quiet(stock=None, character=None, manner=None, **changes):
    """`plain` with talks. A unit of rice has a book price of 5, and gains 10 where it fills an order."""
    character = (character or {}) | {"manner": PLAIN_MANNER | (manner or {})}
    return plain(stock, character, **merged(PLAIN_TALKS, changes))


def lively(**changes):
    return busy(**merged(BUSY_TALKS, changes))


def promising(deal, **promise):
    return {name: [entries[0] | {"promise": promise}] for name, entries in deal.items()}


def with_terms(invitation, **terms):
    return {"coalition_notes": [invitation["coalition_notes"][0] | {"terms": terms}]}


def message(to, text="", **act):
    return {"messages": [{"to": [to] if isinstance(to, str) else to, "text": text, "act": act or None}]}


def repay(promise_id, amount=None):
    return {"repayments": [{"promise_id": promise_id, "amount": amount}]}


class Talk:
    """A game with every seat open, through typed views. A seat given no action plays its script."""

    def __init__(self, scenario, seed=0):
        self.game = Game(scenario, seed, EVERY_PHASE)

    def view(self, agent=ORCHESTRATOR):
        return self.game.observe_as(agent)

    def act(self, actions):
        for write in [self.game.check(agent, action) for agent, action in actions.items()]:
            write()
        self.game.advance()

    def publish(self, **actions):
        if self.view().phase == "publish":
            self.act(actions)
        return self.view()

    def propose(self, *entries, again=False):
        self.publish()
        self.act({ORCHESTRATOR: together(*entries) | {"keep_talking": again}})

    def turn(self, *entries, again=True, **partners):
        """The entries of this turn, with their answers."""
        turn = self.game.turn
        self.propose(*entries, again=again)
        self.act(partners)
        return [entry for entry in self.view().feedback.answers if entry.turn == turn]

    def close(self, *entries, **partners):
        return self.turn(*entries, again=False, **partners)

    def wait(self, rounds):
        for _ in range(rounds):
            self.close()

    def stock(self):
        return [site.stock["rice"].units for site in self.view().warehouses.values()]

    def members(self):
        return ["".join(coalition.members) for coalition in self.view().coalitions]

    def inbox(self, agent=ORCHESTRATOR, sender=None):
        return [
            said
            for said in self.view(agent).talks.messages
            if agent in said.to and sender in (None, said.sender)
        ]


def verdicts(entries):
    return [entry.reason or entry.status for entry in entries]
