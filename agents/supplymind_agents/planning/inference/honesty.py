"""Follows how far each site bends its reports, how much it keeps back, and when it joins a coalition."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY, Reason
from supplymind.game.rules.state import Board, Row
from supplymind_agents.planning.beliefs import LEAST_INFLATION, revealed_report
from supplymind_agents.planning.memory import REPORT_DOUBT, Memory
from supplymind_agents.planning.odds import after_test

FICKLENESS = 0.01  # a round: the chance that it takes up another rule for joining


@rule
def read_service(board: Board, memory: Memory, site: int) -> None:
    honesty = memory.honesty[site]
    honesty["inflation_variance"] += (
        memory.settings["lie_drift"] * (1 + max(0.0, honesty["inflation"]))
    ) ** 2
    for sku in range(board.rules["skus"]):
        reported, true = revealed_report(board, memory, site, sku)
        if true > 0:
            shown = 1 - memory.portraits[site]["candour"] * (memory.dealings[site]["coalition"] != NOBODY)
            rounding = 1 / (12 * (true * shown) ** 2)
            _read_excess(honesty, (reported / true - 1) / shown, memory.sights[site, sku]["short"], rounding)
    for hypothesis in memory.hypotheses[site]:
        hypothesis["chance"] += FICKLENESS * (1 / len(memory.hypotheses[site]) - hypothesis["chance"])


@rule
def _read_excess(honesty: Row, excess: float, short: bool, rounding: float) -> None:
    """A Kalman filter for what it always adds and what more when short. A surprise may be a change."""
    expected = honesty["inflation"] + honesty["scarce"] * short
    error, noise = excess - expected, rounding + (REPORT_DOUBT * expected) ** 2 + 0.01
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
    sight, honesty = memory.sights[entry["source"], entry["good"]], memory.honesty[entry["source"]]
    if sight["cushion"] > 1:
        honesty["keep"], honesty["keep_variance"], _ = after_test(
            honesty["keep"],
            honesty["keep_variance"] + 0.001,
            1 + (sight["spare"] - entry["units"] + 0.5) / sight["cushion"],
            ((sight["doubt"] + 1) / sight["cushion"]) ** 2,
            1 if entry["reason"] == Reason.NEEDED_HERE else -1,
        )


@rule
def portray_honesty(memory: Memory, site: int, alike: range) -> None:
    inflation = square = scarce = 0.0
    for other in alike:
        honesty = memory.honesty[other]
        inflation += honesty["inflation"] / len(alike)
        square += (honesty["inflation"] ** 2 + honesty["inflation_variance"]) / len(alike)
        scarce += honesty["scarce"] / len(alike)
    portrait = memory.portraits[site]
    portrait["inflation"], portrait["scarce_inflation"] = max(LEAST_INFLATION, inflation), max(0.0, scarce)
    portrait["inflation_doubt"] = math.sqrt(max(0.0, square - inflation**2))


@rule
def portray_keeping(memory: Memory, site: int, alike: range) -> None:
    keep = variance = 0.0
    for other in alike:
        keep += memory.honesty[other]["keep"] / len(alike)
        variance += memory.honesty[other]["keep_variance"] / len(alike)
    portrait = memory.portraits[site]
    portrait["keep"], portrait["keep_doubt"] = min(1.5, max(0.0, keep)), math.sqrt(variance)
