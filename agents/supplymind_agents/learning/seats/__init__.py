"""For each role: its network, its hyper-parameters, and the way between its views and the network."""

from typing import Any

from supplymind.harness.core.models import Scenario
from supplymind.harness.errors import UsageError
from supplymind_agents.learning.seats.base import BROKER, Design, Seat

MAIN_ROLES = {"supplymind": "orchestrator", "fleetmind": "dispatcher", "caravan": "designer"}
PARTNER_ROLES = ("depot", "warehouse")


def _main_role(environment: str) -> str:
    if environment not in MAIN_ROLES:
        raise UsageError(f"policies are trained for {', '.join(MAIN_ROLES)}, not for {environment}")
    return MAIN_ROLES[environment]


def usual_design(environment: str, role: str | None = None) -> Design:
    role = role or _main_role(environment)
    return Design(role, BROKER, memory=True) if role == "orchestrator" else Design(role, "flat", memory=False)


def first_design(environment: str) -> Design:
    """The only one that format 1 had."""
    return Design(_main_role(environment), "shelves" if environment == "supplymind" else "flat", memory=False)


def seat_for(scenario: Scenario, design: Design | None = None) -> Seat:
    """Each environment is imported only when it is needed."""
    design = design or usual_design(scenario.environment)
    seat: Any
    match scenario.environment, design.role, design.network:
        case "supplymind", "orchestrator", "broker" | "talking broker":
            from supplymind_agents.learning.seats.orchestrator import Broker as seat
        case "supplymind", "orchestrator", "shelves":
            from supplymind_agents.learning.seats.orchestrator import Shelves as seat
        case "supplymind", "depot" | "warehouse", "flat":
            from supplymind_agents.learning.seats.partner import PartnerSeat as seat
        case "fleetmind", "dispatcher", "flat":
            from supplymind_agents.learning.seats.dispatcher import Dispatcher as seat
        case "caravan", "designer", "flat":
            from supplymind_agents.learning.seats.designer import Designer as seat
        case _:
            raise UsageError(
                f"{scenario.environment} has no {design.network!r} network for a {design.role!r}"
            )
    return seat(scenario, design)
