"""Delivers messages, notes the truth of each, and lets the sites act on the typed part."""

from supplymind.compiled.functions import large_rule, rule
from supplymind.compiled.random import restart, unit
from supplymind.game.rules.codes import NOBODY
from supplymind.game.rules.relationships import change_goodwill, change_trust
from supplymind.game.rules.scripts import most_it_gives, price_level
from supplymind.game.rules.state import Row
from supplymind.game.talks.promises import enter_debt, promise_worth
from supplymind.game.talks.proposing import is_statement, is_vow
from supplymind.game.talks.state import PAGES, Speech, TalkWorld, Topic, Verdict, orchestrator_seat

FIRST_STREAM = 2**32  # above those of the generator
PUBLISHING, ANSWERING, CHECKING = range(3)
PRICE_SLACK, HONESTY_SLACK, UNIT_SLACK = 1.25, 0.35, 1.0  # how far off a true statement may be
REPORT_MEMORY = 0.7
PERSUASION = 0.6  # the share of the way that a fully trusted speaker moves a suspicion


@rule
def roll_for(world: TalkWorld, purpose: int, seat: int) -> None:
    """Sets the dice by the case and the moment alone, so that every policy meets the same luck."""
    moment = world.clock["round"] * world.talk_rules["most_turns"] + world.talks["turn"]
    stream = (3 * moment + purpose) * (orchestrator_seat(world) + 1) + seat
    restart(world.dice, world.dice["seed"], FIRST_STREAM + stream)


@rule
def exaggeration(world: TalkWorld, site: int) -> float:
    """What it has lately added to its reports: 0.5 is half again."""
    return (world.negotiations[site]["reported"] + 1) / (world.negotiations[site]["needed"] + 1) - 1


@rule
def note_reports(world: TalkWorld) -> None:
    for site in range(world.rules["warehouses"]):
        negotiation = world.negotiations[site]
        negotiation["reported"] *= REPORT_MEMORY
        negotiation["needed"] *= REPORT_MEMORY
        for sku in range(world.rules["skus"]):
            shelf, need = world.shelves[site, sku], world.needs[site, sku]
            negotiation["reported"] += shelf["waiting"] + shelf["expected"]
            negotiation["needed"] += need["waiting"] + need["forecast"]


@rule
def notice_ends(world: TalkWorld) -> int:
    return min(world.rules["rounds"], world.clock["round"] + 1 + world.talk_rules["notice_rounds"])


@rule
def coming_demand(world: TalkWorld, site: int, sku: int) -> int:
    units = 0
    for then in range(world.clock["round"] + 1, notice_ends(world)):
        units += world.outlook[then, site, sku]["demand"]
    return units


@rule
def outage_in(world: TalkWorld, site: int) -> int:
    """Rounds until its supplier is next down; 0 if not within the notice."""
    for then in range(world.clock["round"] + 1, notice_ends(world)):
        if world.weather[then, site]["supplier_down"]:
            return then - world.clock["round"]
    return 0


@large_rule
def truth_of(world: TalkWorld, topic: int, site: int, sku: int) -> float:
    if topic == Topic.PRICE:
        return price_level(world, site)
    if topic == Topic.HONESTY:
        return max(0.0, exaggeration(world, site))
    if topic == Topic.SPARE:
        return max(0.0, most_it_gives(world, site, sku) - world.needs[site, sku]["promised"])
    return 1.0 * (coming_demand(world, site, sku) if topic == Topic.DEMAND else outage_in(world, site))


@rule
def is_true(topic: int, amount: float, truth: float) -> bool:
    if topic == Topic.PRICE:
        return truth / PRICE_SLACK - 0.01 <= amount <= truth * PRICE_SLACK + 0.01
    if topic == Topic.HONESTY:
        return abs(amount - truth) <= HONESTY_SLACK * max(1.0, truth)
    return abs(amount - truth) <= UNIT_SLACK * (topic != Topic.OUTAGE)


@rule
def deliver_for_partners(world: TalkWorld) -> None:
    for holder in range(world.rules["warehouses"] + 1):
        deliver(world, holder, world.drafted_messages[holder], world.voices[holder]["saying"])
        world.voices[holder]["saying"] = 0


@large_rule
def deliver(world: TalkWorld, sender: int, messages: Row, count: int) -> None:
    """The board gets a copy only of what the orchestrator sends or is sent."""
    page, orchestrator = world.clock["round"] % PAGES, orchestrator_seat(world)
    for slot in range(count):
        message, truth = messages[slot], 0.0
        message["sender"], message["slot"], message["verdict"] = sender, slot, Verdict.OPEN
        message["turn"], message["phase"] = world.talks["turn"], world.clock["phase"]
        if is_statement(message):
            subject = sender if message["about"] == NOBODY else message["about"]
            truth = truth_of(world, message["topic"], subject, message["sku"])
        world.log[page, world.log_counts[page]] = message
        world.truths[page, world.log_counts[page]] = truth
        world.log_counts[page] += 1
        if sender == orchestrator or message["to"] >> orchestrator & 1:
            world.heard[page, world.heard_counts[page]] = message
            world.heard_counts[page] += 1
        if is_vow(message):
            duty = world.duties[sender, message["sku"]]
            duty["vowed"] = max(duty["vowed"], int(message["amount"]))


@large_rule
def listen(world: TalkWorld) -> None:
    """The sites act on what has been delivered since they last did."""
    page = world.clock["round"] % PAGES
    for index in range(world.hearing["listened"], world.log_counts[page]):
        message = world.log[page, index]
        for site in range(world.rules["warehouses"] * (message["speech"] != Speech.TEXT)):
            if message["to"] >> site & 1:
                _listen(world, site, message, world.truths[page, index])
    world.hearing["listened"] = world.log_counts[page]


@rule
def _listen(world: TalkWorld, site: int, message: Row, truth: float) -> None:
    negotiation, topic, amount = world.negotiations[site], message["topic"], message["amount"]
    if message["speech"] == Speech.QUESTION:
        if negotiation["questions"] < len(world.questions[site]):
            world.questions[site, negotiation["questions"]] = message
            negotiation["questions"] += 1
    elif message["speech"] == Speech.PROMISE and topic != Topic.SPARE:
        payment, help = amount * (topic == Topic.PAYMENT), amount * (topic == Topic.HELP)
        negotiation["inducement"] += promise_worth(
            world, site, payment, help, message["due"], world.clock["agreed"]
        )
        enter_debt(world, site, payment, help, message["due"], False)
    elif is_statement(message) and topic <= Topic.HONESTY:
        if not is_true(topic, amount, truth) and _sees_through(world, site, message):
            _resent(world, site, message["sender"])
        elif topic == Topic.HONESTY and message["about"] != message["sender"]:
            suspect(
                world, site, message["about"], amount, PERSUASION * _regard(world, site, message["sender"])
            )


@rule
def _sees_through(world: TalkWorld, site: int, message: Row) -> bool:
    """A site knows what is said of itself. Its luck holds for a turn, so repeating a lie does not help."""
    roll_for(world, CHECKING, site)
    return message["about"] == site or unit(world.dice) < world.customs["found_out_chance"]


@rule
def _regard(world: TalkWorld, site: int, seat: int) -> float:
    if seat < world.rules["warehouses"]:
        return world.goodwill[site, seat] * (1 - world.opinions[site, seat]["suspicion"])
    return (0.5 + 0.5 * world.minds[site]["trust"]) * world.reputation["credibility"]


@rule
def _resent(world: TalkWorld, site: int, seat: int) -> None:
    if seat < world.rules["warehouses"]:
        change_goodwill(world, site, seat, -world.customs["lie_loss"])
    elif seat == orchestrator_seat(world):
        change_trust(world, site, -world.customs["lie_loss"])
        world.reputation["credibility"] *= 1 - world.customs["credibility_loss"]


@rule
def suspect(world: TalkWorld, site: int, other: int, amount: float, weight: float) -> None:
    opinion = world.opinions[site, other]
    opinion["suspicion"] += weight * (min(1.0, max(0.0, amount)) - opinion["suspicion"])


@rule
def judge_vows(world: TalkWorld) -> None:
    """Once offers are posted: a site that promised one in the last round has kept its word or not."""
    page = (world.clock["round"] + 1) % PAGES
    for index in range(world.heard_counts[page]):
        _judge_vow(world, world.heard[page, index])
    for index in range(world.log_counts[page]):
        _judge_vow(world, world.log[page, index])


@rule
def resent_broken_vows(world: TalkWorld) -> None:
    page = (world.clock["round"] + 1) % PAGES
    for index in range(world.log_counts[page]):
        message = world.log[page, index]
        for site in range(world.rules["warehouses"] * (message["verdict"] == Verdict.BROKEN)):
            if message["to"] >> site & 1:
                _resent(world, site, message["sender"])


@rule
def _judge_vow(world: TalkWorld, message: Row) -> None:
    if is_vow(message):
        kept = world.signals[message["sender"], message["sku"]]["offer"] >= message["amount"]
        message["verdict"] = Verdict.KEPT if kept else Verdict.BROKEN
