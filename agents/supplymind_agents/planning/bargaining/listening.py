"""Weighs what the sites say by how their earlier words have turned out, and asks what it needs to know."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import NOBODY, Phase
from supplymind.game.rules.facts import standing_delivery
from supplymind.game.rules.proposals import is_request_to_give
from supplymind.game.rules.state import Row
from supplymind.game.talks.proposing import is_statement, is_vow, say
from supplymind.game.talks.state import PAGES, Speech, TalkBoard, Topic, Verdict
from supplymind_agents.planning.bargaining.notes import Notes
from supplymind_agents.planning.inference.prices import normalise, read_quote
from supplymind_agents.planning.memory import HORIZON
from supplymind_agents.planning.odds import after_reading
from supplymind_agents.planning.strangers import CELL
from supplymind_agents.planning.worth import expect_units, rounds_left, stake

ANY_PRICE = 100.0  # as a log
SUREST = 6.0  # as log odds
BORNE_OUT, BELIED = 1.0, -2.0  # what a claim that was checked adds to them


@rule
def sincerity(notes: Notes, site: int) -> float:
    return 1 / (1 + math.exp(-notes.partners[site]["sincerity"])) if notes.ways["doubts"] else 1.0


@rule
def _judge(notes: Notes, site: int, holds: bool, weight: float) -> None:
    partner, change = (
        notes.partners[site],
        weight * notes.tactics["evidence"] * (BORNE_OUT if holds else BELIED),
    )
    if not notes.habits["is_told"]:
        partner["sincerity"] = min(SUREST, max(-SUREST, partner["sincerity"] + change))


@rule
def check_claims(board: TalkBoard, notes: Notes) -> None:
    """At a round's start: orders that were announced show as served or lost, and outages come or do not."""
    now = board.clock["round"]
    for site in range(board.rules["warehouses"]):
        partner = notes.partners[site]
        if 0 < partner["outage_from"] <= now:
            _judge(notes, site, board.sites[site]["supplier_down"], 2.0)
            partner["outage_from"] = 0
        for sku in range(board.rules["skus"]):
            claim, shelf = notes.claims[site, sku], board.shelves[site, sku]
            if now + board.talk_rules["notice_rounds"] > claim["checked_in"] >= now:
                claim["seen"] += shelf["served"] + shelf["lost"]
            if claim["checked_in"] == now > 0:
                _judge(notes, site, claim["to_check"] - claim["seen"] < 3 + 0.3 * claim["seen"], 1.0)


@large_rule
def hear(board: TalkBoard, notes: Notes) -> None:
    """The messages that have come since its last turn."""
    now, turn = board.clock["round"], board.talks["turn"]
    for age in range(1 + (turn == 0)):
        page = (now + age) % PAGES
        for message in board.heard[page, : board.heard_counts[page]]:
            if message["sender"] >= board.rules["warehouses"]:
                continue
            if age == 1 and is_vow(message):
                _judge(notes, message["sender"], message["verdict"] == Verdict.KEPT, 0.3)
            just_now = message["phase"] == Phase.RESPOND and message["turn"] == turn - 1
            if age == 0 and is_statement(message) and (just_now or turn == 0):
                _hear_statement(board, notes, message)


@rule
def _hear_statement(board: TalkBoard, notes: Notes, message: Row) -> None:
    site, topic, amount, now = message["sender"], message["topic"], message["amount"], board.clock["round"]
    if topic == Topic.OUTAGE and 0 < amount < board.rules["rounds"]:
        notes.partners[site]["outage_from"] = now + int(amount)
    elif topic == Topic.DEMAND:
        claim = notes.claims[site, message["sku"]]
        claim["units"], claim["round"] = amount, now
        if claim["checked_in"] <= now:
            claim["to_check"], claim["seen"] = amount, 0.0
            claim["checked_in"] = now + 1 + board.talk_rules["notice_rounds"]
    elif topic == Topic.HONESTY and not notes.habits["is_told"]:
        honesty = notes.honesty[message["about"]]
        if honesty["inflation_variance"] < 0.1 and message["about"] != site:
            _judge(notes, site, (amount > 0.5) == (honesty["inflation"] > 0.5), 1.0)
        noise = (notes.tactics["gossip_doubt"] * (1 + amount) / max(0.01, sincerity(notes, site)) ** 3) ** 2
        honesty["inflation"], honesty["inflation_variance"], _ = after_reading(
            honesty["inflation"], honesty["inflation_variance"], amount, noise
        )
    elif topic == Topic.PRICE and amount > 0 and not notes.habits["is_told"]:
        _hear_price(notes, site, message["about"], math.log(amount))


@rule
def _hear_price(notes: Notes, site: int, about: int, level: float) -> None:
    """A price well above what it expects counts against the speaker."""
    partner, tactics = notes.partners[about], notes.tactics
    doubt = tactics["own_doubt"] if about == site else tactics["gossip_doubt"]
    if partner["variance"] > 0:
        lie = tactics["price_lie"]
        surprise = lie * (level - partner["level"] - lie / 2) / (partner["variance"] + 0.05)
        _judge(notes, site, surprise < 0, min(1.0, abs(surprise) / 4))
    noise = (doubt / max(0.01, sincerity(notes, site)) ** 3) ** 2
    partner["level"], partner["variance"], _ = after_reading(
        partner["level"], partner["variance"], level, noise
    )
    read_quote(notes, about, level, ANY_PRICE, -ANY_PRICE, 0.0, noise + CELL**2 / 4)
    normalise(notes, about)


@rule
def weigh_claims(board: TalkBoard, notes: Notes, site: int) -> None:
    """Corrects the shortfalls that its report led to. Without a claim, a forecast is taken with doubt."""
    notice, now, tactics = board.talk_rules["notice_rounds"], board.clock["round"], notes.tactics
    for sku in range(board.rules["skus"]):
        claim, sight, shortfalls = (
            notes.claims[site, sku],
            notes.sights[site, sku],
            notes.shortfalls[site, sku],
        )
        span, weight = max(1, min(notice, rounds_left(board) - 1)), 0.0
        surprise = (sight["usual_rate"] - sight["rate"]) / (1 + tactics["forecast_odds"])
        if claim["round"] == now:
            weight = min(1.0, tactics["demand_weight"] * _chance_it_holds(board, notes, site, sku, span))
            surprise += weight * (claim["units"] / span - sight["rate"] - surprise)
        sight["rate"] += surprise
        outage_from, lacking, fade = notes.partners[site]["outage_from"], 0.0, 1.0
        outage = tactics["outage_weight"] * sincerity(notes, site) * (outage_from > now)
        for ahead in range(1, min(HORIZON, rounds_left(board))):
            fade *= notes.settings["persistence"] if ahead > span else 1.0
            lacking += surprise * fade
            lacking += (
                outage * standing_delivery(board, site, sku, now + ahead, 1) * (now + ahead >= outage_from)
            )
            outage *= notes.settings["persistence"] if now + ahead > outage_from + 1 else 1.0
            shortfalls[ahead]["mean"] += lacking
            shortfalls[ahead]["doubt"] /= 1 + tactics["sureness"] * weight / (1 + abs(ahead - span))
        expect_units(notes, site, sku, 0.0, 0)


@rule
def _chance_it_holds(board: TalkBoard, notes: Notes, site: int, sku: int, span: int) -> float:
    """A liar overstates, so a claim below its own forecast is easier to believe than one far above it."""
    if not notes.ways["doubts"]:
        return 1.0
    forecast = notes.sights[site, sku]["rate"] * span
    excess = (notes.claims[site, sku]["units"] - 1.5 * forecast) / board.skus[sku]["typical_units"]
    return 1 / (1 + math.exp(min(2.0, max(-3.0, 4 * excess - 1.5)) - notes.partners[site]["sincerity"]))


@rule
def ask(board: TalkBoard, notes: Notes) -> None:
    """Each site that it believes: for its price, or else for its orders of the SKU on which most hangs."""
    skus, ahead = (
        board.rules["skus"],
        min(board.talk_rules["notice_rounds"], rounds_left(board) - 1, HORIZON - 1),
    )
    for site in range(board.rules["warehouses"]):
        most, notes.partners[site]["topic"] = 0.0, NOBODY
        for sku in range(skus * (ahead > 0 and sincerity(notes, site) > 0.1)):
            shortfall = notes.shortfalls[site, sku, ahead]
            hangs = (
                stake(board, sku)
                * shortfall["doubt"]
                / (1 + (shortfall["mean"] / (2 * shortfall["doubt"])) ** 2)
            )
            for entry in board.entries[board.clock["agreed"] : board.clock["entries"]]:
                if (
                    is_request_to_give(entry)
                    and entry["good"] == sku
                    and site in (entry["source"], entry["target"])
                ):
                    hangs *= 4
            if hangs > most and notes.claims[site, sku]["round"] < board.clock["round"]:
                most, notes.partners[site]["topic"] = hangs, sku
    for entry in board.entries[board.clock["agreed"] : board.clock["entries"]]:
        if is_request_to_give(entry) and sincerity(notes, entry["source"]) > 0.1:
            partner = notes.partners[entry["source"]]
            unsure = partner["variance"] > notes.tactics["asking_doubt"] ** 2
            if unsure and board.talks["turn"] == 0 and partner["topic"] != skus:
                partner["topic"] = skus
                say(board, 1 << entry["source"], Speech.QUESTION, Topic.PRICE, entry["source"], NOBODY, 0.0)
    for sku in range(skus):
        to = 0
        for site in range(board.rules["warehouses"]):
            to += (notes.partners[site]["topic"] == sku) << site
        if to:
            say(board, to, Speech.QUESTION, Topic.DEMAND, NOBODY, sku, 0.0)
