"""What the talks' four skills cost in welfare, estimated from what two policies did on the same cases."""

from typing import Any

import pandas as pd

from supplymind.analysis.diagnosis.truth import Truth
from supplymind.analysis.reading import talks_of
from supplymind.analysis.records import BOUGHT

# Of a unit's stake, the share that buying it or sending it ahead gains: it is often of use elsewhere too.
OF_A_PURCHASE, OF_FORESIGHT = 0.35, 0.4
FINDINGS = {  # each a sentence, and the rates that fill it
    "haggling": ("It paid {} times the least that givers take", ["{markup:.2f}"]),
    "promises": (
        "Its word paid for {} of the least that givers take, and it broke promises worth {}",
        ["{on_credit:.0%}", "{broken:,.0f}"],
    ),
    "coalitions": ("Sites gained {} from their pools", ["{pooled:,.0f}"]),
    "listening": (
        "Of its goods, {} went ahead of orders that came, and {} to false claims",
        ["{foresight:.0%}", "{credulity:.0%}"],
    ),
}
SWITCHES = {"haggling": "turns", "promises": "promises", "coalitions": "pools", "listening": "messages"}
TALLIES = "turns pooled broken cash credit least bought sent ahead misled"


def tally(truth: Truth, rounds: list[int]) -> dict[str, float]:
    """Goods count at their stake: what serving them earns, and the penalty that it spares."""
    scenario, sums = truth.network.scenario, dict.fromkeys(TALLIES.split(), 0.0)
    for now in rounds if scenario.has_talks else ():
        line = truth.trace.rounds[now]
        sums["turns"] += (talks_of(line)["turns"] - 1) * scenario.turns.cost
        sums["pooled"] += sum(talks_of(line, "hidden")["pool_gains"].values())
        for debt in (debt for debt in talks_of(line)["promises"] if debt["status"] == "broken"):
            sums["broken"] += debt["payment"] + debt["help"] - debt["repaid"] - debt["delivered"]
        for move in (
            move for move in truth.made[now] if move.kind in BOUGHT and truth.is_scripted[move.giver]
        ):
            sums["cash"] += move.compensation
            sums["credit"] += move.taken_for
            sums["least"] += truth.price(now, move.giver, move.receiver, move.good, move.units)
        for move, true, claimed in truth.needs_met(now):
            stake = truth.stake(move.good)
            sums["sent"] += stake * move.units
            sums["bought"] += stake * move.units * (move.kind in BOUGHT)
            sums["misled"] += stake * max(0, claimed - true)
            sums["ahead"] += stake * _units_ahead(truth, move, scenario.messages.notice_rounds)
    repaid = truth.table.query("kind == 'repayment' and status == 'accepted' and round in @rounds")
    sums["cash"] += repaid["compensation"].sum()
    sums["credit"] -= repaid["compensation"].sum()
    sums["penalty"] = sums["broken"] * scenario.promises.penalty
    sums["has_budget"] = scenario.switches.budget
    return sums | {skill: getattr(scenario.switches, switch) for skill, switch in SWITCHES.items()}


def _units_ahead(truth: Truth, move: Any, notice: int) -> int:
    """Those that no waiting order needed, but one did that the site could have announced."""
    world, place = truth.at(move.round), (move.receiver, move.good)
    orders, shelf = world.orders[: world.hidden["orders"]], world.shelves[place]
    soon = (orders["round"] > move.round) & (orders["round"] <= move.round + notice)
    coming = orders["units"][soon & (orders["site"] == move.receiver) & (orders["sku"] == move.good)].sum()
    short = world.needs[place]["waiting"] - shelf["units"] - shelf["inbound"]
    return max(0, min(move.units, short + coming - shelf["supply_soon"]) - max(0, short))


def rates(tallies: pd.DataFrame) -> pd.Series:
    """The means over episodes, with their ratios."""
    means = tallies.mean()
    least, sent = means["least"] or 1, means["sent"] or 1
    means["markup"], means["on_credit"] = (means["cash"] + means["credit"]) / least, means["credit"] / least
    means["foresight"], means["credulity"] = means["ahead"] / sent, means["misled"] / sent
    return means


def costs_of(own: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """From each episode's tallies, to what each skill that applies cost there."""
    usual, more = rates(other), own - other
    overpaid = own["cash"] + own["credit"] - usual["markup"] * own["least"]
    unborrowed = usual["on_credit"] * own["least"] - own["credit"]
    # That money would buy what money bought the other policy, as far as this one bought less.
    wasted = max(0, overpaid.mean()) + max(0, unborrowed.mean())
    buys = min(usual["bought"] / (usual["cash"] or 1), max(0, -more["bought"].mean()) / (wasted or 1))
    spends = min(1, own["cash"].mean() / (usual["cash"] or 1))  # what is left over anyway is worth nothing
    money = OF_A_PURCHASE * buys * spends * own["has_budget"]
    misjudged = (usual["foresight"] - usual["credulity"]) * own["sent"] - own["ahead"] + own["misled"]
    costs = {
        "haggling": money * overpaid + more["turns"],
        "promises": money * unborrowed + more["penalty"],
        "coalitions": -more["pooled"],
        "listening": OF_FORESIGHT * misjudged,
    }
    return pd.DataFrame({skill: cost for skill, cost in costs.items() if own[skill].any()})
