"""SupplyMind's orchestrator and warehouses in so few tokens that a small model can be tuned on them.

Sites are letters, and a good is the first word of its name. An answer has the commonest moves in one short
text, `moves`, and any others in the action's own fields.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from string import ascii_uppercase
from typing import Any

from supplymind.game.scenario import DEPOT, DRIVERS
from supplymind.game.views.typed import Shelf
from supplymind.game.views.typed_actions import Report
from supplymind.harness.core.models import Action
from supplymind.harness.errors import ActionError, brief
from supplymind_agents.llm.briefings import board
from supplymind_agents.llm.briefings.network import NetworkBriefing
from supplymind_agents.llm.briefings.orchestrator import OrchestratorBriefing
from supplymind_agents.llm.briefings.partners import WarehouseBriefing
from supplymind_agents.llm.briefings.words import lines, name, number, renamed_in
from supplymind_agents.llm.schemas import Schema

SHOWN = 2  # of the sites that lack a good, and of those that have it to spare
UNITS = "[0-9]{1,3}"
PRICE = "[0-9]{1,4}([.][0-9]{1,2})?"

REFUSALS = {"dear": "price_too_low", "keep": "needed_here", "decline": "declined"}

Answer = dict[str, Any]


class _Terse(NetworkBriefing, ABC):
    @cached_property
    def short(self) -> dict[str, str]:
        """By a site's or a good's name."""
        sites, skus = self.observation.warehouses, self.observation.rules.skus
        words = [re.split("[^a-z]", sku.lower())[0] for sku in skus]
        if len({*words, "", DRIVERS, "depot"}) < len(words) + 3:
            words = [_letters(place).lower() for place in range(len(skus))]
        letters = {site: _letters(place) for place, site in enumerate(sites)}
        return letters | dict(zip(skus, words, strict=True)) | {DRIVERS: DRIVERS, DEPOT: "depot"}

    @cached_property
    def long(self) -> dict[str, str]:
        return {short: long for long, short in self.short.items()}

    def _any_of(self, *names: str) -> str:
        return f"({'|'.join(self.short[each] for each in names)})"

    @abstractmethod
    def move_form(self) -> tuple[str, str, int]:
        """A move's pattern, an example of it, and the most moves that an answer needs."""

    @abstractmethod
    def add_moves(self, moves: list[list[str]], answer: Answer) -> None:
        """Puts moves into the action's own fields. A move is its names, words and numbers, in order."""

    @abstractmethod
    def as_moves(self, field: str, given: Any) -> list[str]:
        """What a field holds, with short names. Empty if moves cannot say all of it."""

    def answer_fields(self) -> list[str]:
        return ["moves", *super().answer_fields()]

    def choices(self) -> dict[str, list[Any]]:
        return {field: _renamed(names, self.short) for field, names in super().choices().items()}

    def action_schema(self) -> Schema:
        schema, (move, _, most) = super().action_schema(), self.move_form()
        moves = {"type": "string", "pattern": f"^({move}(, {move}){{0,{max(most, 1) - 1}}})?$"}
        return schema | {"properties": {"moves": moves} | schema["properties"], "required": ["moves"]}

    def action_of(self, answer: Answer) -> Action:
        text, (pattern, example, _) = answer.pop("moves", ""), self.move_form()
        moves = [move.strip() for move in str(text).split(",") if move.strip()]
        for move in moves:
            if not re.fullmatch(pattern, move):
                raise ActionError(f"moves: {brief(move)} is not a move such as {example!r}")
        full = super().action_of(_renamed(answer, self.long)).model_dump(exclude_none=True)
        self.add_moves([re.findall("[A-Za-z]+|[0-9.]+", move) for move in moves], full)
        return self.parse(full)

    def as_answer(self, action: Any) -> Answer:
        moves, rest, pattern = list[str](), {}, self.move_form()[0]
        for field, given in _renamed(super().as_answer(action), self.short).items():
            written = self.as_moves(field, given)
            if written and all(re.fullmatch(pattern, move) for move in written):
                moves += written
            elif given and field not in self.unused_fields():
                rest[field] = given
        return {"moves": ", ".join(moves)} | rest

    def recap(self) -> None:
        return None

    def _round(self) -> str:
        turn = board.turn_of(self.observation)
        return f"round {self.observation.round}" + (f" turn {turn + 1}" if turn else "")

    def _as_in_full(self, *parts: str) -> str:
        """Talks and mechanisms, with the short names."""
        seen = self.observation
        return renamed_in(lines(board.under_way(seen) if seen.rules.mechanisms else "", *parts), self.short)


class TerseOrchestratorBriefing(_Terse, OrchestratorBriefing):
    def situation(self) -> str:
        seen, rules = self.observation, self.observation.rules
        stakes = {sku: facts.value + facts.stockout_penalty for sku, facts in rules.skus.items()}
        if rules.loans_on:  # a driver who is missing leaves orders of every good unserved
            stakes[DRIVERS] = math.inf
        lacks = {
            good: _largest({site: self._lack(site, good) for site in seen.warehouses}) for good in stakes
        }
        goods = sorted(filter(lacks.get, stakes), key=lambda good: -stakes[good] * max(lacks[good].values()))
        budget = "" if self._budget() == math.inf else f" budget {int(self._budget())}"
        agreed = seen.feedback.answers if board.turn_of(seen) else []
        return lines(
            self._round() + budget,
            *(self._row(good, lacks[good]) for good in goods),
            self._as_in_full(self.outcome() if agreed else "", board.negotiations(seen, agreed, terse=True)),
        )

    def _row(self, good: str, lacks: Mapping[str, int]) -> str:
        seen = self.observation
        spare = {site: units for site in seen.warehouses if (units := self._spare(site, good)) > 0}
        cheapest = sorted(spare, key=lambda site: (self._price(site, good), -spare[site]))[:SHOWN]
        sources = [f"{self.short[site]}{spare[site]}@{self._price(site, good)}" for site in cheapest]
        if good != DRIVERS and seen.depot.free_trucks and (held := seen.depot.stock[good].units):
            sources.append(f"depot{min(held, seen.rules.truck_load)}")
        short_of = (f"{self.short[site]}{units}" for site, units in lacks.items())
        return " ".join([self.short[good], *short_of, "from", *sources]) if sources else ""

    def _lack(self, site: str, good: str) -> int:
        """By its own report, up to the end of the next round."""
        seen = self.observation
        if good == DRIVERS:
            asked = (each.units for each in seen.requests if (each.warehouse_id, each.sku) == (site, good))
            crew = seen.warehouses[site]
            return min(sum(asked), crew.absent_drivers - crew.borrowed_drivers)
        return -round(_balance(seen.warehouses[site].stock[good], 1 / max(1, seen.rules.forecast_rounds)))

    def _spare(self, site: str, good: str) -> int:
        """By its own report, both now and at the end of the forecast."""
        held, load = self.observation.warehouses[site], self.observation.rules.driver_load
        if good == DRIVERS:
            busy = math.ceil(sum(shelf.reported_waiting for shelf in held.stock.values()) / load)
            return held.free_drivers - held.borrowed_drivers - busy
        shelf = held.stock[good]
        return min(shelf.units - shelf.reported_waiting, int(_balance(shelf, 1)))

    def _price(self, site: str, good: str) -> int:
        """For a unit, by the site's last quote. The book price, until it has quoted."""
        rules = self.observation.rules
        book_price = rules.driver_book_price if good == DRIVERS else rules.skus[good].book_price
        return math.ceil(book_price * (self._prices.shown.get((site, "quoted")) or 1))

    def _budget(self) -> float:
        seen = self.observation
        budget = seen.talks.unspent.budget if seen.talks and seen.talks.unspent else seen.budget
        return math.inf if budget is None else budget

    def move_form(self) -> tuple[str, str, int]:
        seen = self.observation
        good, site = self._any_of(*seen.rules.skus, DRIVERS), self._any_of(*seen.warehouses)
        pattern = f"{good} {site} from ({site}{UNITS}@{PRICE}|depot{UNITS})"
        example = f"{self.short[next(iter(seen.rules.skus))]} B from A2@5"
        return pattern, example, seen.rules.deals_per_round + len(seen.depot.trucks_free_from)

    def add_moves(self, moves: list[list[str]], answer: Answer) -> None:
        """A bid is for up to so many units: it is cut to what the budget still pays for."""
        budget = self._budget()
        for good, receiver, _, giver, count, *bid in moves:
            entry: Answer = {"to_warehouse": self.long[receiver], "sku": self.long[good], "units": int(count)}
            if not bid:
                answer["central_replenishments"].append(entry)
                continue
            if (price := float(bid[0])) * entry["units"] > budget:
                entry["units"] = int(budget // price)
                if not entry["units"]:
                    continue
            entry |= {"from_warehouse": self.long[giver], "compensation": price * entry["units"]}
            budget -= entry["compensation"]
            if good == DRIVERS:
                del entry["sku"]
                entry["driver_count"] = entry.pop("units")
            answer["driver_loans" if good == DRIVERS else "inventory_transfers"].append(entry)

    def as_moves(self, field: str, given: Any) -> list[str]:
        def write(entry: Answer) -> str:
            units = entry.get("units", entry.get("driver_count"))
            source = f"{entry.get('from_warehouse', 'depot')}{units}"
            if "compensation" in entry:  # down to a cent, so as to stay within the budget
                source += f"@{number(int(100 * entry['compensation'] / (units or 1) + 1e-7) / 100)}"
            return f"{entry.get('sku', DRIVERS)} {entry['to_warehouse']} from {source}"

        has_moves = field in ("central_replenishments", "inventory_transfers", "driver_loans")
        return list(map(write, given)) if has_moves and not any("promise" in it for it in given) else []


class TerseWarehouseBriefing(_Terse, WarehouseBriefing):
    def situation(self) -> str:
        seen = self.observation
        site = seen.warehouses[seen.agent]
        traits = (f"{trait} {number(size, 1)}" for trait, size in seen.traits.items() if size)
        needs = (
            f"{self.short[sku]} {need.waiting}/{need.expiring}/{need.forecast} stock{site.stock[sku].units}"
            f" coming{site.stock[sku].supply_soon + site.stock[sku].inbound} safety{need.safety_stock}"
            for sku, need in seen.needs.items()
        )
        return lines(
            f"{self._round()} {self.short[seen.agent]} {seen.phase}",
            " ".join([name(seen.personality), *traits]),
            *needs,
            f"drivers {site.free_drivers}" + (" in a coalition" if site.coalition_id is not None else ""),
            self._as_in_full(
                board.negotiations(seen, terse=True), "" if self._publishes else self._proposals()
            ),
        )

    def unused_fields(self) -> list[str]:
        return ["serve_first"]  # it is not shown its single orders

    def move_form(self) -> tuple[str, str, int]:
        seen = self.observation
        if not self._publishes:
            refusal = f"({'|'.join(REFUSALS)}){UNITS}(@{PRICE})?"
            return f"(accept{UNITS}|{refusal})", "accept0", len(seen.proposals)
        report = f"{self._any_of(*seen.needs)} {UNITS}/{UNITS}/{UNITS}"
        signal = f"{self._any_of(*seen.needs, DRIVERS)} (offer{UNITS}@{PRICE}|request{UNITS})"
        example = f"{self.short[next(iter(seen.needs))]} 2/1/3"
        return f"({report}|{signal})", example, 2 * len(seen.needs) + 1

    def add_moves(self, moves: list[list[str]], answer: Answer) -> None:
        for first, second, *rest in moves:
            if not self._publishes:
                reply = {"proposal_id": int(second), "accept": first == "accept"}
                counter = {"counter_price": float(rest[0])} if rest else {}
                answer["replies"].append(reply | {"reason": REFUSALS.get(first, "declined")} | counter)
            elif second.isdigit():
                figures = zip(Report.model_fields, map(int, [second, *rest]), strict=True)
                answer["reports"][self.long[first]] = dict(figures)
            else:
                ask = {"ask": float(rest[1])} if second == "offer" else {}
                answer[f"{second}s"].append({"sku": self.long[first], "units": int(rest[0])} | ask)

    def as_moves(self, field: str, given: Any) -> list[str]:
        def reply(proposal_id: int, accept: bool, reason: str = "declined", counter_price: float = 0) -> str:
            word = "accept" if accept else next((it for it in REFUSALS if REFUSALS[it] == reason), reason)
            return f"{word}{proposal_id}" + (f"@{number(counter_price)}" if counter_price else "")

        if field == "reports":
            reports = {sku: Report(**report) for sku, report in given.items()}
            return [f"{sku} {it.waiting}/{it.expiring}/{it.expected}" for sku, it in reports.items()]
        if field == "offers":
            return [f"{it['sku']} offer{it['units']}@{number(it['ask'])}" for it in given]
        if field == "requests":
            return [f"{it['sku']} request{it['units']}" for it in given]
        return [reply(**it) for it in given] if field == "replies" else []


def _balance(shelf: Shelf, share_of_forecast: float) -> float:
    later = shelf.supply_soon - shelf.reported_expected
    return shelf.units + shelf.inbound - shelf.reported_waiting + share_of_forecast * later


def _largest(units: Mapping[str, int]) -> dict[str, int]:
    sites = sorted(units, key=lambda site: -units[site])[:SHOWN]
    return {site: units[site] for site in sites if units[site] > 0}


def _letters(place: int) -> str:
    """A to Z, then AA."""
    before, last = divmod(place, len(ascii_uppercase))
    return (_letters(before - 1) if before else "") + ascii_uppercase[last]


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    """Every name in an answer, also within a signal's id. Free text stays as it is."""
    if isinstance(value, dict):
        return {
            names.get(key, key): part if key in ("text", "note") else _renamed(part, names)
            for key, part in value.items()
        }
    if isinstance(value, list):
        return [_renamed(part, names) for part in value]
    if isinstance(value, str):
        return "".join(names.get(part, part) for part in re.split("(:offer:|:request:)", value))
    return value
