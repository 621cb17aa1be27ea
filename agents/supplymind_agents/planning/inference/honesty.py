"""Follows how far each site bends its reports, and how much it keeps back."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY, Reason
from supplymind.game.rules.state import Board, Row
from supplymind_agents.planning.memory import Memory
from supplymind_agents.planning.odds import after_test
from supplymind_agents.planning.worth import REPORT_SD

LEAST_INFLATION = -0.7


@rule
def _revealed_report(board: Board, memory: Memory, site: int, sku: int) -> tuple[int, int]:
    """A figure that the site reported last round and the truth about it, or 0 where that stays unknown.

    With stock and drivers left over, what was served is what waited. With losses, it is what expired.
    """
    served, estimate, shelf = 0, memory.estimates[site, sku], board.shelves[site, sku]
    for other in range(board.rules["skus"]):
        served += board.shelves[site, other]["served"]
    if served < memory.dealings[site]["driver_room"]:
        if 0 < shelf["served"] < estimate["held"]:
            return estimate["reported_waiting"], shelf["served"]
        if shelf["lost"] > 0 and not estimate["deferred"]:
            return estimate["reported_expiring"], shelf["served"] + shelf["lost"]
    return 0, 0


@rule
def read_service(board: Board, memory: Memory, site: int) -> None:
    honesty = memory.honesty[site]
    honesty["inflation_variance"] += (
        memory.settings["lie_drift"] * (1 + max(0.0, honesty["inflation"]))
    ) ** 2
    for sku in range(board.rules["skus"]):
        reported, true = _revealed_report(board, memory, site, sku)
        if true > 0:
            shown = 1 - memory.posteriors[site]["candour"] * (memory.dealings[site]["coalition"] != NOBODY)
            rounding = 1 / (12 * (true * shown) ** 2)
            _read_excess(
                honesty, (reported / true - 1) / shown, memory.estimates[site, sku]["short"], rounding
            )


@rule
def _read_excess(honesty: Row, excess: float, short: bool, rounding: float) -> None:
    """A Kalman filter for what it always adds and what more when short. A surprise may be a change."""
    expected = honesty["inflation"] + honesty["scarce"] * short
    error, noise = excess - expected, rounding + (REPORT_SD * expected) ** 2 + 0.01
    honesty["inflation_variance"] += max(0.0, error**2 / 9 - noise - honesty["inflation_variance"])
    always = honesty["inflation_variance"] + honesty["covariance"] * short
    scarce = honesty["covariance"] + honesty["scarce_variance"] * short
    total = always + scarce * short + noise
    honesty["inflation"] += always / total * error
    honesty["scarce"] += scarce / total * error
    honesty["inflation_variance"] -= always * always / total
    honesty["scarce_variance"] -= scarce * scarce / total
    honesty["covariance"] -= always * scarce / total


@rule
def read_stock_answer(memory: Memory, entry: Row) -> None:
    estimate, honesty = memory.estimates[entry["source"], entry["good"]], memory.honesty[entry["source"]]
    if estimate["cushion"] > 1:
        honesty["keep"], honesty["keep_variance"] = after_test(
            honesty["keep"],
            honesty["keep_variance"] + 0.001,
            1
            + (estimate["spare"] - entry["units"] + 0.5) / estimate["cushion"]
            - memory.settings["usual_keep"],
            ((estimate["sd"] + 1) / estimate["cushion"]) ** 2,
            1 if entry["reason"] == Reason.NEEDED_HERE else -1,
        )


@rule
def summarise_honesty(memory: Memory, site: int, alike: range) -> None:
    inflation = square = scarce = 0.0
    for other in alike:
        honesty = memory.honesty[other]
        inflation += honesty["inflation"] / len(alike)
        square += (honesty["inflation"] ** 2 + honesty["inflation_variance"]) / len(alike)
        scarce += honesty["scarce"] / len(alike)
    posterior = memory.posteriors[site]
    posterior["inflation"], posterior["scarce_inflation"] = max(LEAST_INFLATION, inflation), max(0.0, scarce)
    posterior["inflation_sd"] = math.sqrt(max(0.0, square - inflation**2))
    posterior["candour"] = min(0.9, memory.settings["candour"])


@rule
def summarise_keeping(memory: Memory, site: int, alike: range) -> None:
    keep, variance = memory.settings["usual_keep"], 0.0
    for other in alike:
        keep += memory.honesty[other]["keep"] / len(alike)
        variance += memory.honesty[other]["keep_variance"] / len(alike)
    posterior = memory.posteriors[site]
    posterior["keep"], posterior["keep_sd"] = min(1.5, max(0.0, keep)), math.sqrt(variance)
    posterior["dig_premium"] = memory.settings["usual_dig"]
    wary = min(1.0, max(0.0, 3 * posterior["inflation"]))
    posterior["safety_rounds"] = memory.settings["usual_safety"] + wary * memory.settings["liars_safety"]
