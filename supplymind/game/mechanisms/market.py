"""The game as a mechanism sees it. Compiled code checks no bounds, so every change is checked here first."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from supplymind.game.network import Network
from supplymind.game.rules import arrivals, deals, facts, relationships, stock
from supplymind.game.rules.codes import DEALS, TERMS, Kind, Phase, Status
from supplymind.game.rules.proposals import LARGEST_PAYMENT, ROUNDING, brings_goods
from supplymind.game.rules.state import World
from supplymind.game.scenario import DEPOT, DRIVERS, ORCHESTRATOR
from supplymind.game.views import observing, typed
from supplymind.game.views.typed_actions import encodable
from supplymind.harness.errors import UsageError, brief, unknown

GAINS = ("fulfilled_value", "coalition_bonus")  # the other terms are costs
LONGEST_EVENT, MOST_EVENTS = 1_000, 10_000  # in characters; in a round


@dataclass
class Ledger:
    """What the mechanisms have done in one round. Its money is booked when the round closes."""

    events: list[dict[str, Any]] = field(default_factory=list)
    moves: list[dict[str, Any]] = field(default_factory=list)
    payments: list[dict[str, Any]] = field(default_factory=list)
    terms: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    utilities: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))  # by holder
    actions: dict[str, dict[str, Any]] = field(default_factory=dict)  # by mechanism and seat
    # By "offer" or "request", holder and good: the units that were moved after the signals were posted,
    # and those that were taken off the signals, so that the orchestrator would see what is still open.
    moved: Counter[tuple[str, int, int]] = field(default_factory=Counter)
    withdrawn: Counter[tuple[str, int, int]] = field(default_factory=Counter)


class Market:
    """Reads and changes the game for one call of a mechanism. Goods and money can only be moved.

    A `holder` is a site or "central_depot", and a `seat` may also be "central_orchestrator".
    """

    def __init__(self, running: Any, name: str, hook: str, world: World, wording: observing.Wording) -> None:
        self._names: Network = running.network
        self._ledger: Ledger = running.ledger
        self._rng, self._rules = running.streams[name], running.rules
        self._name, self._hook, self._wording = name, hook, wording  # a hook is "observe", "after serve", ...
        self._open_world: World | None = world  # until the call is over

    # Reading

    @property
    def round(self) -> int:
        return int(self._world.clock["round"])

    @property
    def total_rounds(self) -> int:
        return self._names.scenario.rounds

    @property
    def sites(self) -> list[str]:
        return list(self._names.warehouses)

    @property
    def skus(self) -> list[str]:
        return list(self._names.skus)

    @property
    def rules(self) -> typed.Rules:
        """As in an observation: values, book prices, routes and limits."""
        return self._rules.of(self._name, self._names, self._world)

    @property
    def rng(self) -> np.random.Generator:
        """This mechanism's own stream, seeded by the case, so that traces replay."""
        self._check_writable()
        return self._rng

    @property
    def actions(self) -> dict[str, Any]:
        """By seat, the latest action that it has given to this mechanism in this round."""
        return dict(self._ledger.actions.get(self._name, {}))

    @property
    def entries(self) -> list[typed.Entry]:
        """What has been proposed in this round, in all its turns."""
        if not len(self._rows):
            return []
        return [typed.Entry(**entry) for entry in observing.entries(self._names, self._world, self._wording)]

    @property
    def deals(self) -> list[typed.Entry]:
        """The offer matches, transfers and loans that this round has carried out. None before "respond"."""
        if self._phase not in (Phase.SERVE, Phase.CLOSE):
            return []
        return [e for e in self.entries if Kind[e.kind.upper()] in DEALS and e.status == "accepted"]

    @property
    def offers(self) -> list[typed.Offer]:
        """What is still open of those posted."""
        offers, _ = observing.signals(self._names, self._world)
        return [typed.Offer(**offer) for offer in self._still_open("offer", "source", offers)]

    @property
    def requests(self) -> list[typed.Request]:
        """What is still open of those posted."""
        _, requests = observing.signals(self._names, self._world)
        return [typed.Request(**request) for request in self._still_open("request", "target", requests)]

    @property
    def budget(self) -> float | None:
        """The orchestrator's, less what its proposal holds. None where it is unlimited."""
        if not self._world.rules["budget_on"]:
            return None
        return max(0.0, float(self._world.clock["budget"] - self._held_rows["price"].sum()))

    @property
    def free_trucks(self) -> int:
        return int(facts.free_trucks(self._world) - (self._held_rows["kind"] == Kind.REPLENISHMENT).sum())

    def stock(self, holder: str, sku: str) -> int:
        """What it can give: not what a proposal holds. For "drivers", its own free ones."""
        source, good = self._holder(holder), self._good(sku, holder)
        held = (row for row in self._held_rows if brings_goods(row))
        promised = sum(row["units"] for row in held if (row["source"], row["good"]) == (source, good))
        return int(facts.givable(self._world, source, good) - promised)

    def shortfall(self, site: str, sku: str) -> int:
        """What it truly lacks for its orders, forecast and safety stock, after all that is on its way."""
        index, good = self._site(site), self._good(sku, site)
        if self._phase == Phase.DRAFT:
            arrivals.count_needs(self._world, index)  # which the engine is just about to do
        need = self._world.needs[index, good]
        short = need["waiting"] + need["cushion"] - facts.held(self._world, index, good)
        if sku != DRIVERS:
            shelf = self._world.shelves[index, good]
            short -= shelf["inbound"]
            if self._phase == Phase.CLOSE:  # these wait no longer
                short -= shelf["served"] + shelf["lost"]
        return max(0, int(short))

    def trust(self, site: str) -> float:
        return float(self._world.minds[self._site(site)]["trust"])

    # Changing

    def pay(self, payer: str, payee: str, amount: float) -> None:
        """Between seats: from and to a holder's utility, or the orchestrator's budget. Welfare is unmoved."""
        self._check_writable()
        amount = _number("amount", amount, 0)
        for seat in (payer, payee):
            _index("seat", seat, self._names.seats)
        if payer == ORCHESTRATOR and (budget := self.budget) is not None and amount > budget + ROUNDING:
            raise UsageError(f"the orchestrator cannot pay {amount:g}: its budget has {budget:g} free")
        for seat, change in ((payee, amount), (payer, -amount)):
            if seat != ORCHESTRATOR:
                self._ledger.utilities[self._holder(seat)] += change
            elif self._world.rules["budget_on"]:
                self._world.clock["budget"] = max(0.0, self._world.clock["budget"] + change)
        self._ledger.payments.append(self._signed(payer=payer, payee=payee, amount=amount))

    def move_stock(self, source: str, target: str, sku: str, units: int) -> None:
        """Sends it by road, at the receiver's cost. The depot needs a truck, and "drivers" go on loan."""
        self._check_writable()
        giver, receiver = self._holder(source), self._holder(target)
        good = self._good(sku, DEPOT if DEPOT in (source, target) else source)
        if isinstance(units, bool) or not isinstance(units, Integral) or units < 0:
            raise UsageError(f"units must be a whole number from 0 up, not {brief(units)}")
        if giver == receiver:
            raise UsageError(f"{source} cannot give to itself")
        if units > (free := self.stock(source, sku)):
            raise UsageError(f"{source} cannot give {brief(units)} {sku}: it has {free} free")
        if units == 0:
            return
        units, world = int(units), self._world
        if sku == DRIVERS:
            self._lend(giver, receiver, units)
        else:
            self._ship(giver, receiver, good, units)
        if source != DEPOT:
            world.needs[giver, good]["spare"] -= units
        if target != DEPOT and world.routes[giver, receiver]["rounds"] == 0:
            world.needs[receiver, good]["spare"] += units
        self._take_off_signal("offer", giver, good, units)
        self._take_off_signal("request", receiver, good, units)
        self._ledger.moves.append(self._signed(source=source, target=target, sku=sku, units=units))

    def add_to_term(self, term: str, amount: float, holder: str | None = None) -> None:
        """To one of this round's welfare terms: a cost grows, or a gain. The holder's utility follows it."""
        self._check_writable()
        _index("welfare term", term, TERMS)
        amount, ledger = _number("amount", amount, -LARGEST_PAYMENT), self._ledger
        if holder is not None:
            ledger.utilities[self._holder(holder)] += amount if term in GAINS else -amount
        ledger.terms[term] += amount

    def change_trust(self, site: str, change: float) -> None:
        """A site's trust in the orchestrator stays between 0 and 1."""
        self._check_writable()
        relationships.change_trust(self._world, self._site(site), _number("change", change, -LARGEST_PAYMENT))

    def log(self, text: str, /, **data: Any) -> None:
        """A public event, which observations, prompts, traces and reports show."""
        self._check_writable()
        if not isinstance(text, str) or len(text) > LONGEST_EVENT:
            raise UsageError(f"an event is a text of at most {LONGEST_EVENT:,} characters, not {brief(text)}")
        if len(self._ledger.events) == MOST_EVENTS:
            raise UsageError(f"a round has at most {MOST_EVENTS:,} events")
        self._ledger.events.append(self._signed(round=self.round, text=encodable(text), data=as_data(data)))

    # The engine's side

    @property
    def _world(self) -> World:
        if self._open_world is None:
            raise UsageError("a market holds only during the call that it was given to")
        return self._open_world

    def _check_writable(self) -> None:
        if self._hook == "observe" or self._open_world is None:
            raise UsageError("observe may only read the market, which holds only during the call")

    @property
    def _phase(self) -> int:
        return int(self._world.clock["phase"])

    @property
    def _rows(self) -> Any:
        """This round's entries. Until its first proposal, the board still holds the last round's."""
        clock = self._world.clock
        if self._phase in (Phase.CONSIDER, Phase.RESPOND, Phase.SERVE, Phase.CLOSE):
            return self._world.entries[: clock["entries"]]
        return self._world.entries[: clock["agreed"]]

    @property
    def _standing_rows(self) -> Any:
        rows = self._rows
        return rows[(rows["status"] == Status.PENDING) | (rows["status"] == Status.ACCEPTED)]

    @property
    def _held_rows(self) -> Any:
        """Those that are yet to be carried out."""
        return self._rows[:0] if self._phase in (Phase.SERVE, Phase.CLOSE) else self._standing_rows

    def _still_open(self, side: str, end: str, signals: list[Any]) -> list[Any]:
        dealt = self._ledger.moved.copy()
        for row in filter(brings_goods, self._standing_rows):
            dealt[side, row[end], row["good"]] += int(row["units"])
        for signal in signals:
            site, sku = signal["warehouse_id"], signal["sku"]
            signal["units"] -= dealt[side, self._site(site), self._good(sku, site)]
            if side == "offer":
                signal["units"] = min(signal["units"], self.stock(site, sku))
        return [signal for signal in signals if signal["units"] > 0]

    def _take_off_signal(self, side: str, holder: int, good: int, units: int) -> None:
        signal, ledger = self._world.signals[holder, good], self._ledger
        if self._phase == Phase.PROPOSE:
            units = min(units, int(signal[side]))
            signal[side] -= units
            ledger.withdrawn[side, holder, good] += units
        elif self._phase != Phase.DRAFT:
            ledger.moved[side, holder, good] += units

    def _ship(self, giver: int, receiver: int, sku: int, units: int) -> None:
        world, route = self._world, self._world.routes[giver, receiver]
        if route["rounds"] > 0:
            self._check_room("shipments", min(units, world.shelves[giver, sku]["lots"]))
        term, cost = "transfer_cost", route["unit_cost"] * units
        if self._names.holders[giver] == DEPOT:
            if units > world.rules["truck_load"]:
                raise UsageError(f"a truck carries at most {world.rules['truck_load']} units, not {units}")
            if self.free_trucks == 0:
                raise UsageError("the depot has no free truck")
            term, cost = "central_replenishment_cost", deals.send_truck(world, receiver, units)
        stock.move_stock(world, giver, receiver, sku, units, 0)
        self.add_to_term(term, cost, self._names.holders[receiver])

    def _lend(self, lender: int, borrower: int, drivers: int) -> None:
        self._check_room("loans", 1)
        terms = self._world.terms
        booked = float(terms["transfer_cost"])  # which may still be the last round's
        deals.lend_drivers(self._world, lender, borrower, drivers)
        terms["transfer_cost"] = booked
        cost = self._world.routes[lender, borrower]["driver_cost"] * drivers
        self.add_to_term("transfer_cost", cost, self._names.holders[borrower])

    def _check_room(self, table: str, rows: int) -> None:
        """The table's second half is kept for the engine's own."""
        if self._world.clock[table] + rows > (most := len(getattr(self._world, table)) // 2):
            raise UsageError(f"at most {most:,} {table} can be under way at once: make fewer and larger ones")

    def _signed(self, **fields: Any) -> dict[str, Any]:
        return {"mechanism": self._name, "when": self._hook, **fields}

    def _site(self, name: str) -> int:
        return _index("site", name, self._names.warehouses)

    def _holder(self, name: str) -> int:
        return _index("site or depot", name, self._names.holders)

    def _good(self, sku: str, holder: str) -> int:
        return _index("SKU", sku, self._names.skus if holder == DEPOT else self._names.goods)


def _index(kind: str, name: object, known: Any) -> int:
    if not isinstance(name, str) or name not in known:
        raise UsageError(unknown(kind, name, known))
    return known.index(name)


def _number(what: str, value: Any, least: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= value <= LARGEST_PAYMENT:  # type: ignore[operator]
        raise UsageError(f"{what} must be a number from {least:g} to {LARGEST_PAYMENT:g}, not {brief(value)}")
    return float(value)


def as_data(value: Any) -> Any:
    """A copy as plain JSON, which is what the server's clients and traces get."""
    plain = to_jsonable_python(value, fallback=_from_numpy)
    return json.loads(json.dumps(plain, allow_nan=False))


def _from_numpy(value: Any) -> Any:
    if not isinstance(value, np.generic | np.ndarray):
        raise UsageError(f"{brief(value)} cannot be written as JSON")
    return value.tolist()
