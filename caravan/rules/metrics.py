"""How good a layout is. Every metric lies between 0 and 1."""

from caravan.floor import Floor
from caravan.generator import Fittings, Place, Puzzle, centre_of_mass_y
from caravan.rules.round import zone_of
from caravan.scenario import Scenario, Scoring

IDEAL_FILL = 0.7


def measure(scenario: Scenario, puzzle: Puzzle, placed: list[Place]) -> dict[str, float]:
    floor, fittings = scenario.floor, puzzle.fittings
    filled, free = _cells(floor, fittings, placed)
    fill = filled.bit_count() / (floor.width * floor.height)
    aisle = floor.cells(*scenario.aisle_area)
    coherent = sum([place.item.coherent_zone in ("any", zone_of(floor, place)) for place in placed])
    metrics = {
        "feasibility": len(placed) / len(puzzle.items),
        "weight_balance": _weight_balance(floor, placed) if placed else 0.0,
        "space_utilisation": _space_utilisation(fill),
        "zone_coherence": coherent / len(placed) if placed else 0.0,
        "aisle_score": (aisle & free).bit_count() / aisle.bit_count(),
        "accessibility": _accessibility(floor.beside(free), placed) if placed else 0.0,
    }
    if fittings:
        out_of_reach = len(unreachable(floor, fittings, placed))
        metrics["reachability"] = (len(placed) - out_of_reach) / len(puzzle.items)
        metrics["towing_balance"] = _towing_balance(fittings, placed) if placed else 0.0
    return metrics


def score(scoring: Scoring, metrics: dict[str, float]) -> float:
    feasibility = metrics["feasibility"]
    if feasibility < scoring.gate.below:
        return scoring.gate.factor * feasibility
    total = 0.0
    for name, weight in scoring.weights.items():
        if weight:
            total += weight * metrics[name]
    return min(1.0, total + scoring.completion_bonus if feasibility == 1 else total)


def walkway(floor: Floor, fittings: Fittings, placed: list[Place]) -> int:
    """The cells on a path of full width from the door."""
    return floor.walkable(_cells(floor, fittings, placed)[1], fittings.doorway)


def unreachable(floor: Floor, fittings: Fittings, placed: list[Place]) -> list[Place]:
    within_reach = floor.beside(walkway(floor, fittings, placed))
    return [place for place in placed if not place.cells & within_reach]


def _cells(floor: Floor, fittings: Fittings | None, placed: list[Place]) -> tuple[int, int]:
    """Those under an item, and those that are free."""
    filled = 0
    for place in placed:
        filled |= place.cells
    return filled, floor.everywhere ^ filled ^ (fittings.arch_cells if fittings else 0)


def _weight_balance(floor: Floor, placed: list[Place]) -> float:
    total = to_left = to_front = 0.0
    for place in placed:
        weight = place.item.weight_kg
        total += weight
        to_left += weight if 2 * place.x + place.width < floor.width else -weight
        to_front += weight if zone_of(floor, place) == "front" else -weight
    return (max(0.0, 1 - 2 * (abs(to_left) / total)) + max(0.0, 1 - 1.5 * (abs(to_front) / total))) / 2


def _space_utilisation(fill: float) -> float:
    return fill / IDEAL_FILL if fill <= IDEAL_FILL else max(0.0, 1 - 5 * (fill - IDEAL_FILL))


def _accessibility(beside_free: int, placed: list[Place]) -> float:
    accessible = total = 0
    for place in placed:
        weight = 4 - place.item.accessibility_priority
        total += weight
        accessible += weight if place.cells & beside_free else 0
    return accessible / total


def _towing_balance(fittings: Fittings, placed: list[Place]) -> float:
    centre, (first, last) = centre_of_mass_y(placed), fittings.window
    outside = round(max(first - centre, centre - last, 0.0), 9)
    return max(0.0, 1 - outside / fittings.chassis.towing_tolerance)
