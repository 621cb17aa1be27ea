"""What scripted sites say. Each message is true or not by the site's candour."""

from supplymind.compiled.functions import large_rule, rule
from supplymind.compiled.random import integer, uniform, unit
from supplymind.game.rules.behaviours import are_fellows, has_behaviours
from supplymind.game.rules.codes import NOBODY, Kind, Reason, Status
from supplymind.game.rules.facts import standing_delivery
from supplymind.game.rules.scripts import most_it_gives, named_price, price_level
from supplymind.game.talks.messages import (
    ANSWERING,
    HONESTY_SLACK,
    notice_ends,
    outage_in,
    roll_for,
    suspect,
    truth_of,
)
from supplymind.game.talks.proposing import write_message
from supplymind.game.talks.state import Speech, TalkWorld, Topic, orchestrator_seat

TIP_NOISE = 0.1
TIP_WEIGHT = 0.5  # the share of the way that a tip moves a suspicion
SURPRISE = 2  # units by which its orders must differ from its forecast to be worth a message
FALSE_ALARMS = 0.25  # a round, for a site with no candour


@rule
def _say(
    world: TalkWorld, site: int, to: int, speech: int, topic: int, about: int, sku: int, amount: float
) -> None:
    voice = world.voices[site]
    if voice["saying"] < len(world.saying) and to != 0:
        told = int(100 * amount + 0.5) / 100
        write_message(world.drafted_messages[site, voice["saying"]], to, speech, topic, about, sku, told)
        voice["saying"] += 1


@rule
def _lies(world: TalkWorld, site: int) -> bool:
    return unit(world.dice) >= world.manners[site]["candour"]


@rule
def _happens(world: TalkWorld, chance: float) -> bool:
    """What is certain either way takes no roll, so that the later rolls do not depend on it."""
    return chance >= 1 or (chance > 0 and unit(world.dice) < chance)


@rule
def _any_site(world: TalkWorld) -> int:
    return integer(world.dice, 0, world.rules["warehouses"] - 1)


@rule
def _are_fellows(world: TalkWorld, site: int, other: int) -> bool:
    return has_behaviours(world) and are_fellows(world, site, other)


@rule
def get_tip(world: TalkWorld, site: int) -> int:
    """Its drivers bring word of one other site a round. Returns which."""
    sites = world.rules["warehouses"]
    other = (site + integer(world.dice, 1, max(1, sites - 1))) % sites
    opinion, noise = world.opinions[site, other], uniform(world.dice, 1 - TIP_NOISE, 1 + TIP_NOISE)
    meant = _any_site(world) if _happens(world, world.customs["mix_up_chance"]) else other
    opinion["price"], opinion["has_tip"] = noise * price_level(world, meant), other != site
    opinion["honesty"] = noise * truth_of(world, Topic.HONESTY, meant, NOBODY)
    if not _are_fellows(world, site, other):
        suspect(world, site, other, opinion["honesty"], TIP_WEIGHT)
    return other


@large_rule
def _told(world: TalkWorld, site: int, topic: int, about: int, sku: int, lies: bool) -> float:
    """Without guile a liar is dear and needy, calls its rivals dear, and turns their honesty on its head."""
    known = truth_of(world, topic, site, sku)
    if topic <= Topic.HONESTY and about != site:
        opinion = world.opinions[site, about]
        known = opinion["price"] if topic == Topic.PRICE else opinion["honesty"]
    if topic == Topic.HONESTY and _are_fellows(world, site, about):
        return 0.0
    if not lies:
        return known
    if world.customs["guile"]:
        return known if topic == Topic.SPARE else _borrowed(world, site, topic, sku)  # its stock is public
    if topic == Topic.PRICE:
        return 2 * known
    if topic == Topic.HONESTY:
        return 1.0 * (about != site and known < HONESTY_SLACK)
    if topic == Topic.DEMAND:
        return 1.0 * int(1.5 * known + world.skus[sku]["typical_units"] + 0.5)
    return 1.0 * (topic == Topic.OUTAGE)


@rule
def _borrowed(world: TalkWorld, site: int, topic: int, sku: int) -> float:
    """A lie that is true of some other site or round, and so looks like a truth."""
    if topic != Topic.DEMAND:
        noise = uniform(world.dice, 1 - TIP_NOISE, 1 + TIP_NOISE) if topic <= Topic.HONESTY else 1.0
        return noise * truth_of(world, topic, _any_site(world), NOBODY)
    units, sites = 0, world.rules["warehouses"]
    for then in range(world.clock["round"] + 1, notice_ends(world)):
        largest, luck = 0, int(world.outlook[then, site, sku]["report_luck"])  # so that it keeps to its story
        for _ in range(world.customs["guile"]):
            luck = (luck * 75 + 74) % 65537  # the next of a linear congruential sequence
            largest = max(
                largest, world.outlook[luck // sites % len(world.outlook), luck % sites, sku]["demand"]
            )
        units += largest
    return 1.0 * units


@rule
def _speech_for(topic: int, amount: float) -> int:
    alarming = (topic == Topic.HONESTY and amount > HONESTY_SLACK) or (topic == Topic.OUTAGE and amount > 0)
    return Speech.WARNING if alarming else Speech.CLAIM


@rule
def script_news(world: TalkWorld, site: int, other: int) -> None:
    """When publishing: an outage that is coming, orders that its forecast misses, and its tip."""
    orchestrator, now = 1 << orchestrator_seat(world), world.clock["round"]
    others = 2 * orchestrator - 1 - (1 << site)
    rounds, false_alarm = outage_in(world, site), unit(world.dice) < FALSE_ALARMS
    guile, lies = world.customs["guile"] > 0, _lies(world, site)
    if lies and guile:
        rounds = int(_told(world, site, Topic.OUTAGE, site, NOBODY, True))
    elif lies and false_alarm and rounds == 0:
        rounds = 1
    if rounds > 0 and not world.sites[site]["supplier_down"] and now + 1 < world.rules["rounds"]:
        _say(world, site, others, Speech.WARNING, Topic.OUTAGE, site, NOBODY, 1.0 * rounds)
    any_sku, lies = integer(world.dice, 0, len(world.skus) - 1), _lies(world, site)
    sku = any_sku if lies and not guile else _most_surprising(world, site, lies)
    if sku != NOBODY and now + 1 < world.rules["rounds"]:
        units = _told(world, site, Topic.DEMAND, site, sku, lies)
        _say(world, site, orchestrator, Speech.CLAIM, Topic.DEMAND, site, sku, units)
    topic = Topic.HONESTY if now > 0 and unit(world.dice) < 0.6 else Topic.PRICE
    if other != site and _happens(world, world.customs["gossip_chance"]):
        amount = _told(world, site, topic, other, NOBODY, _lies(world, site))
        speech = _speech_for(topic, amount)
        to = others - (1 << other) if speech == Speech.WARNING else orchestrator
        _say(world, site, to, speech, topic, other, NOBODY, amount)
    _whisper_to_ring(world, site)
    _answer_a_question(world, site)


@rule
def _most_surprising(world: TalkWorld, site: int, lies: bool) -> int:
    most, which = 0.0, NOBODY
    scale = world.talk_rules["notice_rounds"] / max(1, world.rules["forecast_rounds"])
    for sku in range(world.rules["skus"]):
        units = _told(world, site, Topic.DEMAND, site, sku, lies)
        surprise = abs(units - scale * world.needs[site, sku]["forecast"])
        if surprise >= SURPRISE and surprise * world.skus[sku]["book_price"] > most:
            most, which = surprise * world.skus[sku]["book_price"], sku
    return which


@rule
def _whisper_to_ring(world: TalkWorld, site: int) -> None:
    """A ring's members take turns to name the price that they hold."""
    if world.clock["round"] % world.rules["warehouses"] == site:
        fellows = 0
        for other in range(world.rules["warehouses"]):
            fellows += (other != site and _are_fellows(world, site, other)) << other
        _say(world, site, fellows, Speech.CLAIM, Topic.PRICE, site, NOBODY, price_level(world, site))


@rule
def _answer_a_question(world: TalkWorld, site: int) -> None:
    """The first that it can. The others are dropped, so that asking more gets no more."""
    negotiation = world.negotiations[site]
    for index in range(negotiation["questions"]):
        question = world.questions[site, index]
        topic, about, sku = question["topic"], question["about"], question["sku"]
        if about == site and world.customs["guile"]:
            continue
        if about in (NOBODY, site) or world.opinions[site, about]["has_tip"]:
            amount = _told(world, site, topic, about, sku, _lies(world, site))
            to = 1 << question["sender"] if _happens(world, world.customs["answer_chance"]) else 0
            _say(world, site, to, _speech_for(topic, amount), topic, about, sku, amount)
            break
    negotiation["questions"] = 0


@rule
def script_replies(world: TalkWorld, site: int) -> None:
    """When answering. A site that cannot give now may promise an offer for the next round."""
    roll_for(world, ANSWERING, site)
    _answer_a_question(world, site)
    for index in range(world.clock["agreed"], world.clock["entries"]):
        entry = world.entries[index]
        asked = (
            entry["kind"] == Kind.TRANSFER and entry["status"] == Status.PENDING and entry["source"] == site
        )
        if asked and world.answers[index]["reason"] == Reason.NEEDED_HERE:
            units = entry["units"]
            if not _lies(world, site) or world.customs["guile"]:
                units = min(units, _spare_soon(world, site, entry["good"]))
            if units > 0 and world.clock["round"] + 1 < world.rules["rounds"]:
                orchestrator = 1 << orchestrator_seat(world)
                _say(world, site, orchestrator, Speech.PROMISE, Topic.SPARE, site, entry["good"], 1.0 * units)
            return


@rule
def _spare_soon(world: TalkWorld, site: int, sku: int) -> int:
    """If the next round goes as its forecast says."""
    need, now = world.needs[site, sku], world.clock["round"]
    supply = standing_delivery(world, site, sku, now + 1, 1) * (outage_in(world, site) != 1)
    used = need["promised"] + need["forecast"] / max(1, world.rules["forecast_rounds"])
    return int(most_it_gives(world, site, sku) + supply - used)


@rule
def keep_vows(world: TalkWorld, site: int) -> None:
    """A candid site posts the offer that it promised, if it can spare it after all."""
    for sku in range(world.rules["skus"]):
        draft, vowed = world.drafts[site, sku], world.duties[site, sku]["vowed"]
        world.duties[site, sku]["vowed"] = 0
        able = (
            draft["offer"] < vowed <= min(most_it_gives(world, site, sku), world.shelves[site, sku]["units"])
        )
        if able and not _lies(world, site):
            price = world.skus[sku]["book_price"] * price_level(world, site)
            price *= 1 + world.characters[site]["urgency_premium"]
            draft["offer"], draft["request"] = vowed, 0
            draft["ask"] = named_price(world, site, price, world.social["ask_margin"], 0.0)
