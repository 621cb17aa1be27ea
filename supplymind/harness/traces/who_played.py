"""Who sat in a trace's other seats."""

from collections.abc import Iterable, Iterator, Mapping

from supplymind.harness.core.lineups import LineUp, Partners
from supplymind.harness.core.policies import (
    SCRIPT,
    find_policy,
    is_saved_policy,
    policy_names,
    waits_on_network,
)
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import UsageError, brief
from supplymind.harness.traces.lines import Json

OUTSIDE = "open seat"  # played through an env, by a policy that has no name
SAME = "same"


def players_in(rounds: Iterable[Json], but: str | None) -> dict[str, str]:
    """The label of whoever last played each seat in place of the scenario's own player."""
    players: dict[str, str] = {}
    for line in rounds:
        for actions in line.get("partner_actions", {}).values():
            players |= {seat: OUTSIDE for seat in actions if seat not in line.get("personality_policies", ())}
        players |= line.get("partners", {})
    return {seat: label for seat, label in players.items() if seat != but}


def seats_with_actions(rounds: Iterable[Json]) -> set[str]:
    return {seat for seat, _ in _actions(rounds)}


def seats_that_gave(rounds: Iterable[Json], field: str | None = None) -> set[str]:
    """Those with an action that did not leave the field to the script. By default, any field."""
    return {seat for seat, action in _actions(rounds) if (field in action if field else action)}


def _actions(rounds: Iterable[Json]) -> Iterator[tuple[str, Json]]:
    for line in rounds:
        for turn in [*line.get("turns", ()), line]:
            for by_seat in turn.get("partner_actions", {}).values():
                yield from by_seat.items()


def lineup_again(
    task: Task, seat: str | None, recorded: Mapping[str, str], partners: Partners | str | None
) -> LineUp:
    """`partners` as given, or else as recorded. A trace is data, so it can name no code to be run."""
    if isinstance(partners, str) and partners != SAME:
        raise UsageError(f"partners must be {SAME!r} or map seats to policies, not {brief(partners)}")
    if partners is None or isinstance(partners, str):
        foreign = {each: label for each, label in recorded.items() if not _loads_safely(label, task)}
        if foreign:
            raise UsageError(
                f"a trace holds only the names of these partners: {foreign}. Give them as partners=,"
                " or give partners={} to let the scripts take over"
            )
        partners = recorded
    return LineUp.of(task, partners, seat)


def _loads_safely(label: str, task: Task) -> bool:
    """A model is left out, since a trace must not spend its reader's key."""
    if label in policy_names(task.environment):
        return not waits_on_network(find_policy(label, task.environment))
    return label == SCRIPT or is_saved_policy(label)
