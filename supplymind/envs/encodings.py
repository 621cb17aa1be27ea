"""The orchestrator's two array actions, and the ways between typed actions and arrays."""

from typing import Any

import numpy as np

from supplymind.envs.spaces import Floats, Layout, check_array, layout_of
from supplymind.game.network import Network
from supplymind.game.rules.codes import Phase
from supplymind.game.rules.proposals import screen_proposal
from supplymind.game.rules.state import Board, World
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.game.talks.state import public_part
from supplymind.game.views.acting import ProposalRows, read_proposal
from supplymind.game.views.arrays import entries
from supplymind.game.views.arrays.partners import encode_partner
from supplymind.game.views.observed_board import RebuiltBoard, rebuilt, screen
from supplymind.game.views.typed import Observation
from supplymind.game.views.typed_actions import Proposal
from supplymind.harness.core.models import parse_action
from supplymind.harness.errors import ActionError, UsageError, brief, unknown

FLOWS, ENTRIES = ENCODINGS = ("flows", "entries")


def _entries_size(network: Network) -> int:
    return network.remembered("entries size", lambda: entries.entries_size(network.new_world()))


def layout_in(network: Network, encoding: str) -> Layout:
    """With the orchestrator's action in that encoding."""
    if encoding not in ENCODINGS:
        raise UsageError(unknown("encoding", encoding, ENCODINGS))
    layout = layout_of(network)
    if encoding == FLOWS:
        return layout
    size = _entries_size(network)
    return layout._replace(
        actions=layout.actions._replace(orchestrator=size),
        usual_actions=layout.usual_actions._replace(orchestrator=size),
    )


def spare_rows(network: Network, encoding: str) -> int:
    """For entries, in a batch's worlds."""
    return entries.spare_entries(network.new_world()) if encoding == ENTRIES else 0


def is_in_entries(network: Network, action: Any) -> bool:
    return np.shape(action)[-1:] == (_entries_size(network),)


def write_entries(boards: Board, actions: Floats) -> None:
    """A checked action for each of the boards in a row. Those that await no proposal stay as they are."""
    entries.decode_entries(public_part(boards) if isinstance(boards, World) else boards, actions)


def _rebuilt(observation: Observation) -> RebuiltBoard:
    if not isinstance(observation, Observation):
        raise UsageError(f"expected the orchestrator's typed observation, not {brief(observation)}")
    seen = rebuilt(observation)
    seen.board.clock["phase"] = Phase.PROPOSE
    return seen


def encode_proposal(observation: Observation, proposal: Any) -> Floats:
    """A legal proposal as an action in the `entries` encoding. An illegal one raises `ActionError`."""
    seen = _rebuilt(observation)
    if (parsed := parse_action(Proposal, proposal)).extras:
        raise ActionError("no array says a proposal's extras: give the env the typed proposal")
    ProposalRows(seen, seen.board, parsed, most=seen.most_entries).write()
    screen_proposal(seen.board)
    action, left_out = entries.encode_entries(seen.board)
    if left_out:
        for entry in screen(observation, proposal):
            if entry.status == "illegal":
                raise ActionError(f"no array says an illegal {entry.kind}: {entry.explanation}")
        raise ActionError(
            f"the proposal has {left_out} more procurements or coalitions than there are slots,"
            " or messages without an act: merge or drop some"
        )
    return action


def decode_proposal(observation: Observation, action: Any) -> Proposal:
    """The legal proposal that an action in the `entries` encoding stands for."""
    seen = _rebuilt(observation)
    write_entries(seen.board, check_array(action, (entries.entries_size(seen.board),))[None])
    return read_proposal(seen, seen.board)


def written_action(network: Network, world: World, seat: str) -> tuple[Floats, int]:
    """The array for what a seat's buffers hold, and how many of its entries that leaves out."""
    if seat == ORCHESTRATOR:
        screen_proposal(world)
        return entries.encode_entries(world)
    layout, row = layout_of(network), network.agents.index(seat)
    action = np.zeros(layout.actions.by_agent(network)[row], np.float32)  # zeros leave its talk to the script
    encode_partner(world, network.holders.index(seat), action[: layout.usual_actions.by_agent(network)[row]])
    return action, 0
