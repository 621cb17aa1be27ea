"""The one table of a round's phases, and of who acts in each."""

from supplymind.game.rules.codes import Phase
from supplymind.game.scenario import DEPOT, ORCHESTRATOR

ROLES = ("orchestrator", "depot", "warehouse")

ACTING = {
    Phase.PUBLISH: ("warehouse",),
    Phase.PROPOSE: ("orchestrator",),
    Phase.RESPOND: ("depot", "warehouse"),
}

# The engine takes a set of phases as bits.
EVERY_PHASE = sum(1 << phase for phase in ACTING)
_OF_ROLE = {role: sum(1 << phase for phase, roles in ACTING.items() if role in roles) for role in ROLES}
_ROLE_OF = {ORCHESTRATOR: "orchestrator", DEPOT: "depot"}


def role_of(agent: str) -> str:
    return _ROLE_OF.get(agent, "warehouse")


def phases_of(*agents: str) -> int:
    """The phases in which any of these agents acts, as bits."""
    phases = 0
    for agent in agents:
        phases |= _OF_ROLE[role_of(agent)]
    return phases
