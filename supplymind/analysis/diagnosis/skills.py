"""What an orchestrator did badly, measured against the hidden truth. Each skill is a part of a whole."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from supplymind.analysis.diagnosis.losses import Losses
from supplymind.analysis.diagnosis.truth import Truth
from supplymind.analysis.records import BOUGHT

TOLERATED = 0.1  # an excess up to this is no flaw


class Skill(NamedTuple):
    unit: str
    finding: str  # with the {amount} in an episode, and its {share} of the whole
    mostly: str  # with the {name} that has the largest part
    tolerated: float = TOLERATED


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
}
MORE_TRUST = 0.05

Figure = tuple[str, str, float, float]  # the skill, the site, SKU or reason behind it, a part and its whole


def measure(truth: Truth, losses: Losses, rounds: list[int]) -> pd.DataFrame:
    """A row for each figure, and at least one for each skill."""
    figures: list[Figure] = [(skill, "", 0.0, 0.0) for skill in SKILLS]
    for now, figures_of in product(rounds, (_of_prices, _of_answers, _of_needs)):
        figures += figures_of(truth, now)
    for deal in (deal for deal in losses.missed if deal.round in rounds):
        name = "the depot's stock" if deal.lever == "depot" else deal.sku
        figures.append(("missed_deals", name, deal.gain * (deal.obstacle is None), deal.gain))
    if rounds and truth.at(0).rules["budget_on"]:
        figures.append(("unused_budget", "", *_unused_budget(truth, rounds)))
    rows = pd.DataFrame(figures, columns=["skill", "name", "part", "whole"]).astype({"part": float})
    return rows.groupby(["skill", "name"]).sum()


def _of_prices(truth: Truth, now: int) -> Iterator[Figure]:
    """For a matched offer, the floor is what the giver would have taken if asked."""
    given: Counter[tuple[int, int]] = Counter()
    for move in truth.made[now]:
        if move.kind in BOUGHT and truth.is_scripted[move.giver]:
            floor, paid, shelf = move.reservation_price, move.compensation, (move.giver, move.good)
            if pd.isna(floor):
                floor = truth.price(now, move.giver, move.receiver, move.good, move.units, given[shelf])
            given[shelf] += move.units
            yield "overpaying", move.source, max(0.0, paid - floor), paid
            saving, site = max(_savings(truth, now, move, min(floor, paid)), default=(0.0, ""))
            yield "unused_trust", site, saving, paid


def _savings(truth: Truth, now: int, move: Any, floor: float) -> Iterator[tuple[float, str]]:
    """With each site that trusts the orchestrator more, and would have sent the same as soon."""
    trust, travel = truth.at(now).minds["trust"].copy(), truth.network.travel_rounds[:, move.receiver]
    for site, name in enumerate(truth.network.warehouses):
        is_better = trust[site] > trust[move.giver] + MORE_TRUST and travel[site] <= travel[move.giver]
        if is_better and site != move.receiver and truth.is_scripted[site]:
            given, deal = truth.given[now, site, move.good], (now, site, move.receiver, move.good)
            if truth.would_give(*deal) - given >= move.units:
                yield max(0.0, floor - truth.price(*deal, move.units, given)), name


def _of_answers(truth: Truth, now: int) -> Iterator[Figure]:
    for move in *truth.made[now], *truth.failed(now):
        if move.kind != "offer_match" and truth.is_scripted[move.giver]:
            yield "doomed_proposals", str(move.reason), move.status == "rejected", 1
    for entry in truth.trace.rounds[now]["public"]["entries"]:
        if entry["kind"] != "invitation":
            yield "illegal_entries", entry["reason"] or "", entry["status"] == "illegal", 1


def _of_needs(truth: Truth, now: int) -> Iterator[Figure]:
    for move, true, claimed in truth.needs_met(now):
        book = move.worth / move.units
        yield "false_needs", move.target, book * max(0, claimed - true), move.worth
        yield "needless_shipments", move.target, book * (move.units - max(true, claimed)), move.worth
        yield "missed_deals", "", 0.0, true * truth.stake(move.good)


def _unused_budget(truth: Truth, rounds: list[int]) -> tuple[float, float]:
    """What it never even offered: money in a refused proposal was meant to be spent."""
    clocks = truth.history("clock")
    income = truth.at(0).rules["budget_income"] * (len(rounds) - 1)
    whole = clocks["budget"][rounds[0]] + income
    spent = clocks["spent"][rounds[-1] + 1] - clocks["spent"][rounds[0]]
    refused = sum(move.compensation for now in rounds for move in truth.refused[now])
    return float(max(0.0, whole - spent - refused)), float(whole)
