"""Learns each site's type, price and honesty from what it asks, answers, reports and then serves."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY, Joins, Kind, Reason, Status
from supplymind.game.rules.facts import book_price
from supplymind.game.rules.relationships import DEALING_FADE
from supplymind.game.rules.state import Board, Row
from supplymind_agents.planning.memory import (
    ASK_MARGIN,
    COUNTER_MARGIN,
    MEMBERS_HONESTY,
    REPORT_DOUBT,
    Memory,
)
from supplymind_agents.planning.odds import SURPRISE, after_reading, after_test, chance_below

LEAST_INFLATION = -0.7
HELP_USED = 0.6  # share of the units sent that fill an order, and so earn goodwill


@rule
def markup(
    board: Board, memory: Memory, traits: Row, giver: int, receiver: int, good: int, dug: float
) -> float:
    """On a giver's plain price, when the share `dug` of the units comes out of its cushion."""
    coalition = memory.dealings[giver]["coalition"]
    allied = coalition != NOBODY and coalition == memory.dealings[receiver]["coalition"]
    return (
        (1 + traits["dig_premium"] * dug)
        * (1 + traits["urgency_premium"] * memory.sights[receiver, good]["urgency"])
        * (1 - memory.settings["goodwill_discount"] * memory.goodwill[giver, receiver])
        * (1 - board.rules["coalition_discount"] * allied)
    )


@rule
def dug_share(sight: Row, units: float) -> float:
    return min(1.0, max(0.0, 1 - sight["spare"] / units))


@rule
def chance_it_has(sight: Row, keep: float, units: float, doubt: float) -> float:
    """That the site can part with this many at any price."""
    return chance_below((sight["spare"] + sight["cushion"] * (1 - keep) - units) / doubt)


@rule
def chance_it_joins(board: Board, memory: Memory, joins: int, site: int) -> float:
    if joins == Joins.WHEN_GAINING:
        return 1.0 * (memory.dealings[site]["gain"] > 0)
    if joins == Joins.WHEN_SAFE or joins == Joins.WHEN_NEEDY:
        surplus = variance = 0.0
        for sku in range(board.rules["skus"]):
            sight = memory.sights[site, sku]
            surplus += book_price(board, sku) * sight["spare"]
            variance += (book_price(board, sku) * sight["doubt"]) ** 2
        safe = chance_below(surplus / math.sqrt(variance))
        return safe if joins == Joins.WHEN_SAFE else 1 - safe
    return 1.0 * (joins == Joins.ALWAYS)


@rule
def learn_about_sites(board: Board, memory: Memory) -> None:
    """`memory.sights` still shows the last round, and the board shows what came of it."""
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        answered = entry["status"] == Status.ACCEPTED or entry["status"] == Status.REJECTED
        if answered and (entry["kind"] == Kind.TRANSFER or entry["kind"] == Kind.LOAN):
            _learn_from_answer(board, memory, entry)
    learn_from_invitations(board, memory)
    for site in range(board.rules["warehouses"]):
        _learn_from_service(board, memory, site)
        total = 0.0
        for hypothesis in memory.hypotheses[site]:
            hypothesis["level_variance"] += memory.settings["price_drift"] ** 2
            _learn_from_asks(board, site, hypothesis)
            total += hypothesis["chance"]
        for hypothesis in memory.hypotheses[site]:
            hypothesis["chance"] = max(1e-6, hypothesis["chance"] / total)


@rule
def learn_from_invitations(board: Board, memory: Memory) -> None:
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        answered = entry["status"] == Status.ACCEPTED or entry["status"] == Status.REJECTED
        if answered and entry["kind"] == Kind.INVITATION and entry["reason"] != Reason.ALREADY_A_MEMBER:
            for hypothesis in memory.hypotheses[entry["source"]]:
                joins = chance_it_joins(board, memory, hypothesis["joins"], entry["source"])
                hypothesis["chance"] *= SURPRISE + (
                    joins if entry["status"] == Status.ACCEPTED else 1 - joins
                )


@rule
def _read_price(hypothesis: Row, price: float, low_margin: float, high_margin: float) -> None:
    """A quoted price, as a multiple of what the hypothesis's level is a multiple of."""
    low, high = math.log(1 + low_margin), math.log(1 + high_margin)
    reading, noise = math.log(max(price, 1e-3)) - (low + high) / 2, (high - low) ** 2 / 12 + 0.005
    hypothesis["level"], hypothesis["level_variance"], likelihood = after_reading(
        hypothesis["level"], hypothesis["level_variance"], reading, noise
    )
    hypothesis["chance"] *= likelihood


@rule
def _learn_from_asks(board: Board, site: int, hypothesis: Row) -> None:
    for good in range(board.rules["skus"] + 1):
        signal = board.signals[site, good]
        if signal["offer"] > 0:
            worth = book_price(board, good) * (1 + hypothesis["urgency_premium"])
            _read_price(hypothesis, signal["ask"] / worth, ASK_MARGIN[0], ASK_MARGIN[1])


@rule
def _learn_from_answer(board: Board, memory: Memory, entry: Row) -> None:
    giver, good, units = entry["source"], entry["good"], entry["units"]
    sight = memory.sights[giver, good]
    for hypothesis in memory.hypotheses[giver]:
        has = chance_it_has(sight, hypothesis["keep"], units - 0.5, sight["doubt"] + 1)
        hypothesis["chance"] *= 0.2 + (1 - has if entry["reason"] == Reason.NEEDED_HERE else has)
        if entry["status"] == Status.REJECTED and entry["reason"] != Reason.PRICE_TOO_LOW:
            continue
        worth = book_price(board, good) * units
        worth *= markup(board, memory, hypothesis, giver, entry["target"], good, dug_share(sight, units))
        hypothesis["level"], hypothesis["level_variance"], likelihood = after_test(
            hypothesis["level"],
            hypothesis["level_variance"],
            math.log(max(entry["price"] / worth, 1e-3)),
            memory.settings["price_doubt"] ** 2,
            -1 if entry["status"] == Status.ACCEPTED else 1,
        )
        hypothesis["chance"] *= likelihood
        if entry["counter"] > 0:
            _read_price(hypothesis, entry["counter"] / worth, COUNTER_MARGIN[0], COUNTER_MARGIN[1])


@rule
def revealed_report(board: Board, memory: Memory, site: int, sku: int) -> tuple[int, int]:
    """A figure that the site reported last round and the truth about it, or 0 where that stays unknown.

    With stock and drivers left over, what was served is what waited. With losses, it is what expired.
    """
    served, sight, shelf = 0, memory.sights[site, sku], board.shelves[site, sku]
    for other in range(board.rules["skus"]):
        served += board.shelves[site, other]["served"]
    if served < memory.dealings[site]["driver_room"]:
        if 0 < shelf["served"] < sight["held"]:
            return sight["reported_waiting"], shelf["served"]
        if shelf["lost"] > 0 and not sight["deferred"]:
            return sight["reported_expiring"], shelf["served"] + shelf["lost"]
    return 0, 0


@rule
def _learn_from_service(board: Board, memory: Memory, site: int) -> None:
    for sku in range(board.rules["skus"]):
        reported, true = revealed_report(board, memory, site, sku)
        if true > 0:
            _read_report(memory, site, memory.sights[site, sku], reported, true)


@rule
def _read_report(memory: Memory, site: int, sight: Row, reported: int, true: int) -> None:
    shown = 1 - MEMBERS_HONESTY * (memory.dealings[site]["coalition"] != NOBODY)
    excess = max(0.0, reported / true - 1) / shown
    for hypothesis in memory.hypotheses[site]:
        scarce = hypothesis["scarce_inflation"] * sight["short"]
        noise = (REPORT_DOUBT * (hypothesis["inflation"] + scarce)) ** 2 + (0.25 * scarce) ** 2
        noise += 1 / (12 * (true * shown) ** 2)  # from rounding
        hypothesis["inflation"], hypothesis["inflation_variance"], likelihood = after_reading(
            hypothesis["inflation"], hypothesis["inflation_variance"], excess - scarce, noise
        )
        hypothesis["chance"] *= likelihood


@rule
def units_used(memory: Memory, entry: Row) -> float:
    """Of last round's deal: those that fill an order which would have gone unfilled."""
    receiver = memory.sights[entry["target"], entry["good"]]
    at_once = min(entry["units"], max(0.0, receiver["waiting"] - receiver["held"]))
    return at_once + min(1.0, memory.settings["later_use"]) * (entry["units"] - at_once)


@rule
def keep_accounts(board: Board, memory: Memory) -> None:
    """Each site's gain from dealing, which public facts settle, and its goodwill, which they suggest."""
    settings = memory.settings
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        if Kind.OFFER_MATCH <= entry["kind"] <= Kind.LOAN and entry["status"] != Status.ILLEGAL:
            giver, receiver, change = entry["source"], entry["target"], -settings["refusal_loss"]
            if entry["status"] == Status.ACCEPTED:
                worth = book_price(board, entry["good"]) * entry["units"]
                memory.dealings[giver]["gain"] += entry["price"] - worth
                memory.dealings[receiver]["gain"] += worth
                change = settings["help_gain"] * HELP_USED * entry["units"]
                if memory.habits["infers"]:
                    change = settings["help_gain"] * units_used(memory, entry)
                change *= entry["good"] < board.rules["skus"]
            if not memory.habits["is_told"]:
                memory.goodwill[receiver, giver] = min(
                    1.0, max(0.0, memory.goodwill[receiver, giver] + change)
                )
    for site in range(board.rules["warehouses"]):
        memory.dealings[site]["gain"] *= 1 - DEALING_FADE
        if not memory.habits["is_told"]:
            goodwill = memory.goodwill[site]
            for other in range(len(goodwill)):
                goodwill[other] += settings["goodwill_fade"] * (
                    settings["starting_goodwill"] - goodwill[other]
                )


@rule
def sites_like(board: Board, memory: Memory, site: int) -> range:
    """The sites whose evidence counts for this one."""
    return range(board.rules["warehouses"]) if memory.habits["pools"] else range(site, site + 1)


@rule
def portray(board: Board, memory: Memory, site: int) -> None:
    """The mean and the spread of each trait, over the hypotheses."""
    level = level_square = inflation = inflation_square = keep = keep_square = 0.0
    dig = urgency = safety = scarce = 0.0
    alike = sites_like(board, memory, site)
    for other in alike:
        for hypothesis in memory.hypotheses[other]:
            weight = hypothesis["chance"] / len(alike)
            level += weight * hypothesis["level"]
            level_square += weight * (hypothesis["level"] ** 2 + hypothesis["level_variance"])
            inflation += weight * hypothesis["inflation"]
            inflation_square += weight * (hypothesis["inflation"] ** 2 + hypothesis["inflation_variance"])
            keep += weight * hypothesis["keep"]
            keep_square += weight * hypothesis["keep"] ** 2
            dig += weight * hypothesis["dig_premium"]
            urgency += weight * hypothesis["urgency_premium"]
            safety += weight * hypothesis["safety_rounds"]
            scarce += weight * hypothesis["scarce_inflation"]
    portrait = memory.portraits[site]
    portrait["level"], portrait["level_doubt"] = level, _spread(level, level_square)
    portrait["inflation"] = (
        max(LEAST_INFLATION, inflation) if memory.habits["infers"] else max(0.0, inflation)
    )
    portrait["inflation_doubt"] = _spread(inflation, inflation_square)
    portrait["keep"], portrait["keep_doubt"] = keep, _spread(keep, keep_square)
    portrait["dig_premium"], portrait["urgency_premium"] = dig, urgency
    portrait["safety_rounds"], portrait["scarce_inflation"] = safety, scarce


@rule
def _spread(mean: float, mean_square: float) -> float:
    return math.sqrt(max(0.0, mean_square - mean * mean))
