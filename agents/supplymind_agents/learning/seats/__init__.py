"""For each role: its network, its hyper-parameters, and the way between its views and the network."""

from pkgutil import resolve_name

from supplymind.harness.core.models import Scenario
from supplymind.harness.errors import UsageError
from supplymind_agents.learning.seats.base import Design, Seat

MAIN_ROLES = {"supplymind": "orchestrator", "fleetmind": "dispatcher", "caravan": "designer"}
PARTNER_ROLES = ("depot", "warehouse")
_SEATS = {  # by environment, role and network; a role's first is its default
    ("supplymind", "orchestrator", "broker"): "orchestrator:Broker",
    ("supplymind", "orchestrator", "shelves"): "orchestrator:Shelves",
    ("supplymind", "depot", "flat"): "partner:PartnerSeat",
    ("supplymind", "warehouse", "flat"): "partner:PartnerSeat",
    ("fleetmind", "dispatcher", "flat"): "dispatcher:Dispatcher",
    ("caravan", "designer", "flat"): "designer:Designer",
}


def _main_role(environment: str) -> str:
    if environment not in MAIN_ROLES:
        raise UsageError(f"policies are trained for {', '.join(MAIN_ROLES)}, not for {environment}")
    return MAIN_ROLES[environment]


def usual_design(environment: str, role: str | None = None) -> Design:
    role = role or _main_role(environment)
    network = next(network for *owner, network in _SEATS if owner == [environment, role])
    return Design(role, network, memory=network == "broker")


def first_design(environment: str) -> Design:
    """The only one that format 1 had."""
    return Design(_main_role(environment), "shelves" if environment == "supplymind" else "flat", memory=False)


def seat_for(scenario: Scenario, design: Design | None = None) -> Seat:
    design = design or usual_design(scenario.environment)
    key = scenario.environment, design.role, design.network
    if key not in _SEATS:
        raise UsageError(f"{scenario.environment} has no {design.network!r} network for a {design.role!r}")
    return resolve_name(f"{__name__}.{_SEATS[key]}")(scenario, design)
