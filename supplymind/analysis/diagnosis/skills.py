"""What an orchestrator did badly, measured against the hidden truth. Each skill is a part of a whole."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from supplymind.analysis.diagnosis.losses import Losses
from supplymind.analysis.diagnosis.truth import DEALS, Move, Truth
from supplymind.analysis.reading import coalition_of, talks_of


class Skill(NamedTuple):
    unit: str
    finding: str  # with the {amount} in an episode, and its {share} of the whole
    mostly: str  # with the {name} that has the largest part
    tolerated: float = 0.1  # an excess up to this is no flaw
    switch: str | None = None  # without which it does not apply


SKILLS = {
    "overpaying": Skill(
        "money",
        "It paid {amount} more than the givers would have taken, {share} of its spending",
        "to {name}",
    ),
    "doomed_proposals": Skill(
        "proposals", "{amount} of its proposals, {share}, were bound to be refused", "as {name}"
    ),
    "false_needs": Skill(
        "goods at book prices",
        "Goods worth {amount}, {share} of those sent, went to sites that only claimed to need them",
        "to {name}",
    ),
    "needless_shipments": Skill(
        "goods at book prices",
        "Goods worth {amount}, {share} of those sent, went to sites that neither had nor claimed a need",
        "to {name}",
    ),
    "missed_deals": Skill(
        "welfare",
        "It did not try deals within its means that would have gained {amount}, {share} of the help in reach",
        "in {name}",
    ),
    "unused_budget": Skill("money", "It left {amount} unspent, {share} of its budget", ""),
    "unused_trust": Skill(
        "money",
        "Sites that trusted it more would have sold the same for {amount} less, {share} of its spending",
        "{name}",
    ),
    "illegal_entries": Skill(
        "entries", "{amount} of its entries, {share}, were illegal", "as {name}", tolerated=1e-9
    ),
    "broken_promises": Skill(
        "money",
        "It broke promises worth {amount}, {share} of those it made",
        "to {name}",
        tolerated=0.005,
        switch="promises",
    ),
    "unused_promises": Skill(
        "money",
        "It paid {amount}, {share} of its deals' prices, in money and not in promises",
        "",
        switch="promises",
    ),
    "unused_coalitions": Skill(
        "rounds of a site",
        "Sites stood in no coalition for {amount} rounds, {share} of the time",
        "{name}",
        switch="pools",
    ),
}
MORE_TRUST = 0.05


@dataclass
class Measure:
    parts: Counter[str] = field(default_factory=Counter)  # by the site, SKU or reason behind them
    whole: float = 0.0

    @property
    def amount(self) -> float:
        return float(sum(self.parts.values()))

    def add(self, name: str, part: float, whole: float) -> None:
        self.parts[name] += part  # type: ignore[assignment]
        self.whole += whole


Measures = dict[str, Measure]  # by skill
Figure = tuple[str, str, float, float]  # the skill, a name, a part and its whole


def measure(truth: Truth, losses: Losses, rounds: list[int]) -> Measures:
    switches = truth.network.scenario.switches
    applying = (name for name, skill in SKILLS.items() if not skill.switch or getattr(switches, skill.switch))
    measures = {name: Measure() for name in applying}
    for now, figures_of in product(rounds, (_of_prices, _of_answers, _of_needs, _of_talks)):
        for skill, name, part, whole in figures_of(truth, now):
            if skill in measures:
                measures[skill].add(name, part, whole)
    for deal in losses.missed:
        if deal.round in rounds:
            name = "the depot's stock" if deal.lever == "depot" else deal.sku
            measures["missed_deals"].add(name, deal.gain * (deal.obstacle is None), deal.gain)
    if rounds and truth.at(0).rules["budget_on"]:
        measures["unused_budget"].add("", *_unused_budget(truth, rounds))
    return measures


def _of_prices(truth: Truth, now: int) -> Iterator[Figure]:
    """For a matched offer, the floor is what the giver would have taken if asked."""
    given: Counter[tuple[int, int]] = Counter()
    for move in truth.made[now]:
        if move.kind in DEALS and truth.is_scripted[move.source]:
            floor = move.floor
            if floor is None:
                floor = truth.price(now, *move[1:5], given[move.source, move.good])
            given[move.source, move.good] += move.units
            yield "overpaying", truth.network.holders[move.source], max(0.0, move.paid - floor), move.paid
            saving, site = max(_savings(truth, now, move, min(floor, move.paid)), default=(0.0, ""))
            yield "unused_trust", site, saving, move.paid


def _savings(truth: Truth, now: int, move: Move, floor: float) -> Iterator[tuple[float, str]]:
    """With each site that trusts the orchestrator more, and would have sent the same as soon."""
    trust, travel = truth.at(now).minds["trust"].copy(), truth.network.travel_rounds[:, move.target]
    for site, name in enumerate(truth.network.warehouses):
        is_better = trust[site] > trust[move.source] + MORE_TRUST and travel[site] <= travel[move.source]
        if is_better and site != move.target and truth.is_scripted[site]:
            given = truth.given[now, site, move.good]
            if truth.would_give(now, site, move.target, move.good) - given >= move.units:
                yield max(0.0, floor - truth.price(now, site, *move[2:5], given)), name


def _of_answers(truth: Truth, now: int) -> Iterator[Figure]:
    """A refusal that led to a deal in a later turn of the round was a step in haggling."""
    made = {move[1:4] for move in truth.made[now]}
    for move in truth.moves[now]:
        is_answer = move.kind != "offer_match" and truth.is_scripted[move.source]
        if is_answer and (move.reason is None or move[1:4] not in made):
            yield "doomed_proposals", move.reason or "", move.reason is not None, 1
    for entry in truth.trace.rounds[now]["public"]["entries"]:
        if entry["kind"] != "invitation":
            yield "illegal_entries", entry["reason"] or "", entry["status"] == "illegal", 1


def _of_needs(truth: Truth, now: int) -> Iterator[Figure]:
    """A need is what waits and is expected, beyond the stock at hand and on its way."""
    world = truth.at(now)
    sent: Counter[tuple[int, int]] = Counter()
    for move in truth.made[now]:
        if move.good == truth.drivers:
            continue
        place = move.target, move.good
        name, book = truth.network.holders[move.target], truth.book_price(move.good)
        shelf, need, sku = world.shelves[place], world.needs[place], world.skus[move.good]
        held = shelf["units"] + shelf["inbound"] + sent[place]
        known, reported = (need["waiting"], need["forecast"]), (shelf["waiting"], shelf["expected"])
        true, claimed = (
            min(move.units, max(0, waiting + max(0, expected - shelf["supply_soon"]) - held))
            for waiting, expected in (known, reported)
        )
        sent[place] += move.units
        yield "false_needs", name, book * max(0, claimed - true), book * move.units
        yield "needless_shipments", name, book * (move.units - max(true, claimed)), book * move.units
        yield "missed_deals", "", 0.0, true * (sku["value"] + sku["stockout_penalty"])


def _of_talks(truth: Truth, now: int) -> Iterator[Figure]:
    line = truth.trace.rounds[now]
    for debt in talks_of(line).get("promises", ()):
        if debt["status"] != "open":  # a promise is shown as settled in one round only
            worth = debt["payment"] + debt["help"]
            owed = max(0.0, worth - debt["repaid"] - debt["delivered"])
            yield "broken_promises", debt["creditor"], owed, worth
    for entry in line["public"]["entries"]:
        if entry["kind"] in DEALS and entry["status"] == "accepted":
            promise, paid = entry.get("promise", {}), entry["compensation"]
            yield "unused_promises", "", paid, paid + promise.get("payment", 0) + promise.get("help", 0)
    for site in truth.network.warehouses:
        yield "unused_coalitions", site, coalition_of(line, site) is None, 1


def _unused_budget(truth: Truth, rounds: list[int]) -> tuple[float, float]:
    """What it never even offered: money in a refused proposal was meant to be spent."""
    clocks = truth.history("clock")
    income = truth.at(0).rules["budget_income"] * (len(rounds) - 1)
    whole = clocks["budget"][rounds[0]] + income
    spent = clocks["spent"][rounds[-1] + 1] - clocks["spent"][rounds[0]]
    refused = sum(move.paid for now in rounds for move in truth.refused[now])
    return float(max(0.0, whole - spent - refused)), float(whole)
