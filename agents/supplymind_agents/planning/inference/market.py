"""Judges the sites as a whole: how dear they are, and how much goodwill between them takes off a price."""

import math

from supplymind.compiled.blocks import numbers
from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.state import Board
from supplymind_agents.planning.memory import (
    BLUFFS,
    CELL,
    CELLS,
    CHEAPEST,
    GOUGES,
    LATENT_TYPES,
    RECIPROCATES,
    Memory,
)
from supplymind_agents.planning.odds import chance_below, from_log_odds

WEAK_DISCOUNT, STRONGEST_DISCOUNT = 0.2, 0.95
MOST_EVIDENCE = 1.5  # of one quote, and of all answers about goodwill
SURPRISE = 0.1  # the least likelihood of an answer, since the site's price may have moved


@large_rule
def judge_market(board: Board, memory: Memory) -> None:
    """Blends the settings. Only a site's first quote counts: later ones show how it has been treated."""
    settings, market = memory.settings, memory.market
    log_odds = math.log(settings["dear_odds"])
    log_odds += settings["quote_weight"] * _bounded(market["goodwill_evidence"])
    for site in range(board.rules["warehouses"]):
        standing, record = memory.standings[site], board.records[site]
        if standing["first_quote"] == 0:
            standing["first_quote"] = record["quoted_price"]
        if standing["first_quote"] > 0:
            above = math.log(standing["first_quote"] / settings["dear_quote"])
            log_odds += settings["quote_weight"] * _bounded(above)
        if memory.flags["forgets"] and record["accepted"] > 0 and record["accepted_price"] == 0:
            log_odds += settings["lapse_weight"]
    dearness = from_log_odds(log_odds)
    if dearness != market["dearness"] or not market["judged"]:
        market["dearness"], blend = dearness, numbers(settings)
        for index in range(len(blend)):
            cheap, dear = memory.by_market[index, 0], memory.by_market[index, 1]
            blend[index] = cheap * (dear / cheap) ** dearness if cheap > 0 else 0.0
        if not memory.flags["is_told"]:
            _revise_prior(memory)
    if not memory.flags["is_told"]:
        if not market["judged"]:
            _expect_strangers(memory)
        strong = from_log_odds(math.log(settings["goodwill_odds"]) + market["goodwill_evidence"])
        weakest, strongest = _discounts(memory)
        market["goodwill_discount"] = 1 - (1 - strongest) ** strong * (1 - weakest) ** (1 - strong)
    market["judged"] = True


@rule
def _bounded(evidence: float) -> float:
    return min(MOST_EVIDENCE, max(-MOST_EVIDENCE, evidence))


@rule
def _revise_prior(memory: Memory) -> None:
    """The types' traits are independent, but loyalty has its own usual price. All evidence so far stands."""
    settings = memory.settings
    for latent in range(LATENT_TYPES):
        price, spread = settings["usual_price"], settings["usual_spread"]
        if latent & RECIPROCATES:
            price, spread = settings["loyal_price"], settings["loyal_spread"]
        centre, total, bell = math.log(price) - CHEAPEST, 0.0, memory.density
        for cell in range(CELLS):
            bell[cell] = 1 / (1 + ((CELL * cell - centre) / spread) ** 2 / 8) ** 4
            total += bell[cell]
        share = _chance(settings["loyal_odds"], latent & RECIPROCATES) / total
        share *= _chance(settings["bluff_odds"], latent & BLUFFS)
        share *= _chance(settings["gouge_odds"], latent & GOUGES)
        for cell in range(CELLS):
            change = share * bell[cell] / memory.prior[latent, cell]
            memory.prior[latent, cell] *= change
            for site in range(len(memory.odds)):
                memory.odds[site, latent, cell] *= change


@rule
def _chance(odds: float, has_trait: int) -> float:
    return (odds if has_trait else 1.0) / (1 + odds)


@rule
def _expect_strangers(memory: Memory) -> None:
    settings = memory.settings
    for site in range(len(memory.honesty)):
        honesty = memory.honesty[site]
        honesty["inflation"], honesty["inflation_variance"] = settings["usual_lie"], 1.0
        honesty["scarce"] = honesty["scarce_variance"] = settings["scarce_lie"]
        honesty["keep_variance"] = settings["keep_sd"] ** 2


@rule
def _discounts(memory: Memory) -> tuple[float, float]:
    strongest = min(STRONGEST_DISCOUNT, memory.settings["goodwill_discount"])
    return min(WEAK_DISCOUNT, strongest), strongest


@rule
def read_goodwill(memory: Memory, giver: int, receiver: int, price: float, side: int) -> None:
    """Whether strong or weak goodwill explains an answer better. The arguments are as in `read_answer`."""
    goodwill, posterior, market = memory.goodwill[giver, receiver], memory.posteriors[giver], memory.market
    bid = math.log(max(1e-3, price * (1 - market["goodwill_discount"] * goodwill))) - posterior["level"]
    sd = math.hypot(posterior["level_sd"], memory.settings["price_sd"])
    weakest, strongest = _discounts(memory)
    if_weak = SURPRISE + chance_below(side * (math.log(1 - weakest * goodwill) - bid) / sd)
    if_strong = SURPRISE + chance_below(side * (math.log(1 - strongest * goodwill) - bid) / sd)
    market["goodwill_evidence"] += memory.settings["goodwill_evidence"] * math.log(if_strong / if_weak)
