"""Weighs what the sites say by how their earlier words have turned out, and asks what it needs to know."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import NOBODY, Phase
from supplymind.game.rules.facts import standing_delivery
from supplymind.game.rules.proposals import is_request_to_give
from supplymind.game.rules.state import Row
from supplymind.game.talks.proposing import is_statement, is_vow, say
from supplymind.game.talks.state import PAGES, Speech, TalkBoard, Topic, Verdict
from supplymind_agents.planning.inference.prices import normalise, read_quote
from supplymind_agents.planning.memory import CELL, HORIZON, TalkMemory
from supplymind_agents.planning.odds import after_reading
from supplymind_agents.planning.worth import expect_units, rounds_left, spoiling, stake

ANY_PRICE = 100.0  # as a log
MOST_DOUBT = 20.0  # as log odds
BORNE_OUT, BELIED = 1.0, -2.0  # what a claim that was checked adds to the log odds of sincerity


@rule
def sincerity(memory: TalkMemory, site: int) -> float:
    return 1 / (1 + math.exp(-memory.partners[site]["sincerity"])) if memory.flags["doubts"] else 1.0


@rule
def _judge(memory: TalkMemory, site: int, holds: bool, weight: float) -> None:
    partner, surest = memory.partners[site], memory.settings["surest"]
    change = weight * memory.settings["evidence"] * (BORNE_OUT if holds else BELIED)
    if not (memory.flags["is_told"] or memory.flags["pools"]):
        partner["sincerity"] = min(surest, max(-surest, partner["sincerity"] + change))


@rule
def judge_by_looks(board: TalkBoard, memory: TalkMemory) -> None:
    """Without a memory: a liar sits on what it was sent in vain, and loses the orders that it kept quiet."""
    for site in range(board.rules["warehouses"]):
        record, idle, typical = board.records[site], 0.0, 0.0
        for sku in range(board.rules["skus"]):
            idle += max(0, board.shelves[site, sku]["units"] - board.shelves[site, sku]["waiting"])
            typical += board.skus[sku]["typical_units"]
        served = (record["served"] - record["lost"]) / (record["served"] + record["lost"] + typical)
        doubt = memory.settings["stock_doubt"] * idle / typical - memory.settings["loss_doubt"] * served
        memory.partners[site]["sincerity"] -= min(MOST_DOUBT, doubt)


@rule
def check_claims(board: TalkBoard, memory: TalkMemory) -> None:
    """At a round's start: orders that were announced show as served or lost, and outages come or do not."""
    now, notice, settings = board.clock["round"], board.talk_rules["notice_rounds"], memory.settings
    for site in range(board.rules["warehouses"]):
        partner = memory.partners[site]
        if 0 < partner["outage_from"] <= now:
            _judge(memory, site, board.sites[site]["supplier_down"], 2.0)
            partner["outage_from"] = 0
        partner["spoke"] = (partner["spoke"] << 1) % (4 << notice)
        was_silent = partner["spoke"] < 4 and now > 1  # before the last round, whose orders now show
        for sku in range(board.rules["skus"]):
            claim, shelf = memory.claims[site, sku], board.shelves[site, sku]
            unusual = shelf["served"] + shelf["lost"] - memory.estimates[site, sku]["usual_rate"]
            if was_silent and unusual > settings["telling_units"]:
                _judge(memory, site, False, min(1.0, settings["silence_weight"]))
            if now + notice > claim["checked_in"] >= now:
                claim["seen"] += shelf["served"] + shelf["lost"]
            if claim["checked_in"] == now > 0:
                excess = claim["to_check"] - claim["seen"]
                holds = -settings["underclaim"] < excess < settings["overclaim"] + 0.3 * claim["seen"]
                telling = min(1.0, (claim["to_check"] + 1) / settings["telling_units"])
                _judge(memory, site, holds, telling if holds else 1.0)


@large_rule
def hear(board: TalkBoard, memory: TalkMemory, whole_round: bool) -> None:
    """The messages that have come since its last turn, or all of the round's."""
    now, turn = board.clock["round"], board.talks["turn"]
    for age in range(1 + (turn == 0)):
        page = (now + age) % PAGES
        for message in board.heard[page, : board.heard_counts[page]]:
            if message["sender"] >= board.rules["warehouses"]:
                continue
            if age == 1 and is_vow(message):
                _judge(memory, message["sender"], message["verdict"] == Verdict.KEPT, 0.3)
            just_now = message["phase"] == Phase.RESPOND and message["turn"] == turn - 1
            if age == 0 and is_statement(message) and (just_now or turn == 0 or whole_round):
                _hear_statement(board, memory, message)


@rule
def _hear_statement(board: TalkBoard, memory: TalkMemory, message: Row) -> None:
    site, topic, amount, now = message["sender"], message["topic"], message["amount"], board.clock["round"]
    if topic == Topic.OUTAGE and 0 < amount < board.rules["rounds"]:
        memory.partners[site]["outage_from"] = now + int(amount)
    elif topic == Topic.DEMAND:
        claim = memory.claims[site, message["sku"]]
        claim["units"], claim["round"] = amount, now
        memory.partners[site]["spoke"] |= 1
        if claim["checked_in"] <= now:
            claim["to_check"], claim["seen"] = amount, 0.0
            claim["checked_in"] = now + 1 + board.talk_rules["notice_rounds"]
    elif topic == Topic.HONESTY and not memory.flags["is_told"]:
        honesty = memory.honesty[message["about"]]
        if honesty["inflation_variance"] < 0.1 and message["about"] != site:
            _judge(memory, site, (amount > 0.5) == (honesty["inflation"] > 0.5), 1.0)
        noise = (memory.settings["gossip_sd"] * (1 + amount) / max(0.01, sincerity(memory, site)) ** 3) ** 2
        honesty["inflation"], honesty["inflation_variance"] = after_reading(
            honesty["inflation"], honesty["inflation_variance"], amount, noise
        )
    elif topic == Topic.PRICE and amount > 0 and not memory.flags["is_told"]:
        _hear_price(memory, site, message["about"], math.log(amount))


@rule
def _hear_price(memory: TalkMemory, site: int, about: int, level: float) -> None:
    """A price well above what it expects counts against the speaker."""
    partner, settings = memory.partners[about], memory.settings
    sd = settings["own_sd"] if about == site else settings["gossip_sd"]
    if partner["variance"] > 0:
        lie = settings["price_lie"]
        surprise = lie * (level - partner["level"] - lie / 2) / (partner["variance"] + 0.05)
        _judge(memory, site, surprise < 0, min(1.0, abs(surprise) / 4))
    noise = (sd / max(0.01, sincerity(memory, site)) ** 3) ** 2
    partner["level"], partner["variance"] = after_reading(partner["level"], partner["variance"], level, noise)
    read_quote(memory, about, level, ANY_PRICE, -ANY_PRICE, 0.0, noise + CELL**2 / 4)
    normalise(memory, about)


@rule
def weigh_claims(board: TalkBoard, memory: TalkMemory, site: int) -> None:
    """Corrects the shortfalls that its report led to. Without a claim, a forecast is discounted."""
    notice, now, settings = board.talk_rules["notice_rounds"], board.clock["round"], memory.settings
    for sku in range(board.rules["skus"]):
        claim, estimate, shortfalls = (
            memory.claims[site, sku],
            memory.estimates[site, sku],
            memory.shortfalls[site, sku],
        )
        span, weight = max(1, min(notice, rounds_left(board) - 1)), 0.0
        surprise = (estimate["usual_rate"] - estimate["rate"]) / (1 + settings["forecast_odds"])
        if claim["round"] == now:
            weight = min(1.0, settings["demand_weight"] * _chance_it_holds(board, memory, site, sku, span))
            surprise += weight * (claim["units"] / span - estimate["rate"] - surprise)
            estimate["announced"] = weight * claim["units"] / span
        elif memory.flags["listens"]:
            surprise -= min(1.0, settings["silence_weight"]) * sincerity(memory, site) * estimate["rate"]
        estimate["rate"] += surprise
        lacking = weight * max(0.0, spoiling(board, site, sku, 1) - estimate["waiting"])
        outage_from, fade = memory.partners[site]["outage_from"], 1.0
        outage = settings["outage_weight"] * sincerity(memory, site) * (outage_from > now)
        for ahead in range(1, min(HORIZON, rounds_left(board))):
            fade *= memory.settings["persistence"] if ahead > span else 1.0
            lacking += surprise * fade
            lacking += (
                outage * standing_delivery(board, site, sku, now + ahead, 1) * (now + ahead >= outage_from)
            )
            outage *= memory.settings["persistence"] if now + ahead > outage_from + 1 else 1.0
            shortfalls[ahead]["mean"] += lacking
            shortfalls[ahead]["sd"] /= 1 + settings["sureness"] * weight / (1 + abs(ahead - span))
        expect_units(memory, site, sku, 0.0, 0)


@rule
def _chance_it_holds(board: TalkBoard, memory: TalkMemory, site: int, sku: int, span: int) -> float:
    """A liar overstates, so a claim below its own forecast is easier to believe than one far above it."""
    if not memory.flags["doubts"]:
        return 1.0
    forecast = memory.estimates[site, sku]["rate"] * span
    excess = (memory.claims[site, sku]["units"] - 1.5 * forecast) / board.skus[sku]["typical_units"]
    doubt = memory.settings["wolf_doubt"] * min(1.0, max(-1.5, 2 * excess - 0.75))
    return 1 / (1 + math.exp(doubt - memory.partners[site]["sincerity"]))


@rule
def ask(board: TalkBoard, memory: TalkMemory) -> None:
    """Each site that it believes: for its price, or else for its orders of the SKU on which most hangs."""
    skus, ahead = (
        board.rules["skus"],
        min(board.talk_rules["notice_rounds"], rounds_left(board) - 1, HORIZON - 1),
    )
    for site in range(board.rules["warehouses"]):
        most, memory.partners[site]["topic"] = 0.0, NOBODY
        if ahead == 0 or sincerity(memory, site) <= 0.1:
            continue
        for sku in range(skus):
            shortfall = memory.shortfalls[site, sku, ahead]
            hangs = (
                stake(board, sku) * shortfall["sd"] / (1 + (shortfall["mean"] / (2 * shortfall["sd"])) ** 2)
            )
            for entry in board.entries[board.clock["agreed"] : board.clock["entries"]]:
                if (
                    is_request_to_give(entry)
                    and entry["good"] == sku
                    and site in (entry["source"], entry["target"])
                ):
                    hangs *= 4
            if hangs > most and memory.claims[site, sku]["round"] < board.clock["round"]:
                most, memory.partners[site]["topic"] = hangs, sku
    for entry in board.entries[board.clock["agreed"] : board.clock["entries"]]:
        if is_request_to_give(entry) and sincerity(memory, entry["source"]) > 0.1:
            partner = memory.partners[entry["source"]]
            unsure = partner["variance"] > memory.settings["asking_sd"] ** 2
            if unsure and board.talks["turn"] == 0 and partner["topic"] != skus:
                partner["topic"] = skus
                say(board, 1 << entry["source"], Speech.QUESTION, Topic.PRICE, entry["source"], NOBODY, 0.0)
    for sku in range(skus):
        to = 0
        for site in range(board.rules["warehouses"]):
            to += (memory.partners[site]["topic"] == sku) << site
        if to:
            say(board, to, Speech.QUESTION, Topic.DEMAND, NOBODY, sku, 0.0)
