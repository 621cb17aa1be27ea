"""The planner's turn, as the list of its steps. Those of the talks are compiled only where there are any.

A `TalkBoard` always comes with a `TalkMemory`, which the type checker cannot know.
"""

from supplymind.compiled.functions import entry, large_rule, rule
from supplymind.game.rules.proposals import start_proposal
from supplymind.game.rules.state import Board, Row, World
from supplymind.game.talks.state import TalkBoard, TalkWorld
from supplymind_agents.planning import levers
from supplymind_agents.planning.deals import make_deals
from supplymind_agents.planning.inference.market import judge_market
from supplymind_agents.planning.inference.steps import infer, tell_about
from supplymind_agents.planning.inference.treatment import keep_accounts
from supplymind_agents.planning.memory import Memory
from supplymind_agents.planning.talks import steps as talks
from supplymind_agents.planning.worth import learn_about_demand, look_at_sites


@entry
def take_turn(board: Board, memory: Memory) -> None:
    """Reads the last answers from the board's entries, and writes the next proposal."""
    is_new = not memory.market["judged"]
    opens = True  # the round
    judge_market(board, memory)
    if isinstance(board, TalkBoard):
        opens = board.talks["turn"] == 0
        talks.read_before_inference(board, memory, is_new)  # type: ignore[arg-type]
    if opens or is_new:
        _learn_from_last_round(board, memory)
    look_at_sites(board, memory)
    levers.count_network_stock(board, memory)

    start_proposal(board)
    saving, closes = 0.0, True
    if isinstance(board, TalkBoard):
        talks.read_after_inference(board, memory, is_new)  # type: ignore[arg-type]
        saving = talks.open_proposal(board, memory)  # type: ignore[arg-type]
    if opens and memory.flags["invites"] and board.rules["coalitions_on"]:
        levers.invite(board, memory)
    if memory.flags["trades"]:
        board.unreserved["budget"] -= saving
        make_deals(board, memory)
        board.unreserved["budget"] += saving
    if isinstance(board, TalkBoard):
        closes = not board.talks["keep_talking"]
    first = board.clock["entries"]
    if closes:  # the other levers wait for the last turn, when it knows most
        levers.send_trucks(board, memory)
        levers.procure(board, memory)
        levers.defer(board, memory)
    if isinstance(board, TalkBoard):
        talks.close_proposal(board, memory, first)  # type: ignore[arg-type]
    _sort_by_kind(board, memory)


@large_rule
def _learn_from_last_round(board: Board, memory: Memory) -> None:
    if not memory.flags["is_told"]:
        infer(board, memory)
    if board.clock["round"] > 0:
        keep_accounts(board, memory)
        learn_about_demand(board, memory)
        levers.learn_about_depot(board, memory)


@rule
def _sort_by_kind(board: Board, memory: Memory) -> None:
    """The order of a typed proposal, so that play on the engine's own board is the very same game."""
    entries, first = board.entries, board.clock["agreed"]
    for index in range(first + 1, board.clock["entries"]):
        place = index
        while place > first and entries[place - 1]["kind"] > entries[place]["kind"]:
            _swap(entries, place, memory.spare_entry)
            if isinstance(board, TalkBoard):
                _swap(board.deal_terms, place, memory.spare_terms)  # type: ignore[attr-defined]
            place -= 1


@rule
def _swap(rows: Row, place: int, spare: Row) -> None:
    spare[0] = rows[place]
    rows[place] = rows[place - 1]
    rows[place - 1] = spare[0]


@entry
def tell(world: World, memory: Memory) -> None:
    """Privileged: the truth about each site, at a round's start."""
    if isinstance(world, TalkWorld):
        if world.talks["turn"] > 0:
            return
        talks.tell_manners(world, memory)  # type: ignore[arg-type]
    for site in range(world.rules["warehouses"]):
        tell_about(world, memory, site)
