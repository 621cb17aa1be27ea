"""The orchestrator's promises: what a site takes one for, and whether it was kept."""

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import Kind, Status
from supplymind.game.rules.deals import pay
from supplymind.game.rules.facts import book_price
from supplymind.game.rules.proposals import brings_goods
from supplymind.game.rules.relationships import change_trust
from supplymind.game.rules.scripts import price_level
from supplymind.game.rules.state import board_of
from supplymind.game.talks.proposing import face_value
from supplymind.game.talks.state import TalkWorld, Verdict

HALF_A_CENT = 0.005


@rule
def credit(world: TalkWorld, site: int) -> float:
    """The share of its face value at which the site takes a promise. Large ones count for more than small."""
    customs, kept, broken = world.customs, 0.0, 0.0
    for other in range(world.rules["warehouses"]):
        weight = 1.0 if other == site else customs["gossip"]
        kept += weight * world.standings[other]["kept"]
        broken += weight * world.standings[other]["broken"]
    first = customs["first_impression"]
    record = (first * world.manners[site]["faith"] + kept) / (first + kept + customs["grudge"] * broken)
    return record * world.reputation["credibility"]


@rule
def credit_left(world: TalkWorld, site: int, before: int) -> float:
    """The face value that it will still take, after the promises that it accepts among earlier entries."""
    left = world.customs["credit_line"] * credit(world, site)
    for index in range(world.talks["debts"]):
        debt = world.debts[index]
        if debt["creditor"] == site and debt["verdict"] == Verdict.OPEN:
            left -= face_value(debt) - debt["repaid"] - debt["delivered"]
    for index in range(before):
        entry = world.entries[index]
        if entry["source"] == site and (
            entry["status"] == Status.ACCEPTED
            or (entry["status"] == Status.PENDING and world.answers[index]["reason"] == 0)
        ):
            left -= face_value(world.deal_terms[index])
    return max(0.0, left)


@rule
def worth_of_word(world: TalkWorld, site: int, due: int) -> float:
    """Of one unit of money promised. Near the end a good name buys nothing more, and sites know it."""
    customs = world.customs
    ending = min(1.0, (world.rules["rounds"] - 1 - due) / customs["ending_rounds"])
    return credit(world, site) * ending / (1 + customs["interest"] * (due - world.clock["round"]))


@rule
def worth_of_help(world: TalkWorld, site: int) -> float:
    """In money, for each unit of book value. A site that sells dear also prizes goods."""
    return world.customs["help_worth"] * price_level(world, site)


@large_rule
def promise_worth(world: TalkWorld, site: int, payment: float, help: float, due: int, before: int) -> float:
    taken = min(1.0, credit_left(world, site, before) / (payment + help))
    return taken * worth_of_word(world, site, due) * (payment + help * worth_of_help(world, site))


@rule
def enter_debt(world: TalkWorld, site: int, payment: float, help: float, due: int, for_a_deal: bool) -> None:
    debt = world.debts[world.talks["debts"]]
    debt["payment"], debt["help"], debt["repaid"], debt["delivered"] = payment, help, 0.0, 0.0
    debt["promise_id"], debt["creditor"] = world.talks["promises_made"], site
    debt["made"], debt["due"] = world.clock["round"], due
    debt["for_a_deal"], debt["verdict"] = for_a_deal, Verdict.OPEN
    world.talks["debts"] += 1
    world.talks["promises_made"] += 1


@large_rule
def settle_promises(world: TalkWorld) -> None:
    """Once goods have moved: they and the repayments count toward earlier promises, and new ones begin."""
    _forget_settled(world)
    for index in range(world.clock["entries"]):
        entry = world.entries[index]
        if entry["status"] != Status.ACCEPTED:
            continue
        if entry["kind"] == Kind.REPAYMENT:
            pay(world, entry)
            for row in range(world.talks["debts"]):
                world.debts[row]["repaid"] += entry["price"] * (
                    world.debts[row]["promise_id"] == entry["units"]
                )
        elif brings_goods(entry):
            _count_as_help(
                world, entry["target"], book_price(board_of(world), entry["good"]) * entry["units"]
            )
    for row in range(world.talks["debts"]):
        _judge(world, row)
    for index in range(world.clock["entries"]):
        entry, terms = world.entries[index], world.deal_terms[index]
        if entry["status"] == Status.ACCEPTED and face_value(terms) > 0:
            enter_debt(world, entry["source"], terms["payment"], terms["help"], terms["due"], True)


@rule
def _forget_settled(world: TalkWorld) -> None:
    kept = 0
    for row in range(world.talks["debts"]):
        if world.debts[row]["verdict"] == Verdict.OPEN:
            world.debts[kept] = world.debts[row]
            kept += 1
    world.talks["debts"] = kept


@rule
def _count_as_help(world: TalkWorld, site: int, worth: float) -> None:
    """The oldest promise first."""
    for row in range(world.talks["debts"]):
        debt = world.debts[row]
        if debt["creditor"] == site and debt["made"] < world.clock["round"]:
            counted = min(worth, debt["help"] - debt["delivered"])
            debt["delivered"] += counted
            worth -= counted


@rule
def _judge(world: TalkWorld, row: int) -> None:
    """Help that was promised for nothing earns nothing, or help that is sent anyway would buy a good name."""
    debt, customs = world.debts[row], world.customs
    site, missing = debt["creditor"], face_value(debt) - debt["repaid"] - debt["delivered"]
    if missing >= HALF_A_CENT and debt["due"] > world.clock["round"]:
        return
    earned = debt["repaid"] + debt["delivered"] * debt["for_a_deal"]
    world.standings[site]["kept"] += earned
    if missing < HALF_A_CENT:
        debt["verdict"] = Verdict.KEPT
        change_trust(world, site, customs["kept_gain"] * earned / customs["credit_line"])
    else:
        debt["verdict"] = Verdict.BROKEN
        world.standings[site]["broken"] += missing
        world.terms["fairness_penalty"] += world.talk_rules["promise_penalty"] * missing
        change_trust(world, site, -customs["broken_loss"] * missing / customs["credit_line"])
