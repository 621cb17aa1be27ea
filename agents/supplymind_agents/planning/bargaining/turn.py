"""A turn of the planner where there are talks, as the list of its steps."""

import math

from supplymind.compiled.functions import entry, large_rule, rule
from supplymind.game.talks.proposing import clear_deal_terms, repay_what_is_due, start_turn
from supplymind.game.talks.state import TalkBoard, TalkWorld
from supplymind_agents.planning import levers
from supplymind_agents.planning.bargaining import alliances, credit, haggling, listening
from supplymind_agents.planning.bargaining.deals import count_earlier_turns, make_deals
from supplymind_agents.planning.bargaining.notes import Notes
from supplymind_agents.planning.turn import read_round, tell
from supplymind_agents.planning.worth import count_shipments, look_at


@entry
def take_turn(board: TalkBoard, notes: Notes) -> None:
    """Reads the answers from the board's entries, and writes the next proposal."""
    _read(board, notes)
    start_turn(board)
    rules, opens, has_a_say = (
        board.talk_rules,
        board.talks["turn"] == 0,
        notes.ways["has_a_say"] and notes.habits["invites"],
    )
    saving = credit.count_debts(board, notes)
    count_earlier_turns(board, notes)
    if rules["pools_on"]:
        alliances.count_on_pools(board, notes)
    if opens and credit.keeps_word(board, notes, board.clock["round"]):
        repay_what_is_due(board)
    invitations = 0
    if opens and has_a_say and board.rules["coalitions_on"]:
        invitations = (
            alliances.choose_guests(board, notes) if rules["pools_on"] else levers.choose_guests(board, notes)
        )
    if invitations:
        alliances.invite(board, notes)
    if notes.habits["trades"]:
        make_deals(board, notes, saving)
    if not board.talks["keep_talking"]:
        _use_other_levers(board, notes)
    elif notes.ways["listens"]:
        listening.ask(board, notes)
    if not board.talks["keep_talking"] and has_a_say and rules["pools_on"]:
        alliances.warn(board, notes)
    _sort_by_kind(board, notes)


@large_rule
def _read(board: TalkBoard, notes: Notes) -> None:
    turn, now, listens = board.talks["turn"], board.clock["round"], notes.ways["listens"]
    if now + turn > 0:
        haggling.read_turn(board, notes, (turn or board.talks["turns_taken"]) - 1, now - (turn == 0))
    if listens and turn == 0:
        listening.check_claims(board, notes)
    if listens:
        listening.hear(board, notes)
    if turn == 0:
        alliances.note_shyness(board, notes)
        haggling.restate_last_round(board, notes)
        read_round(board, notes)
        haggling.open_bargains(notes)
    else:
        for site in range(board.rules["warehouses"]):
            look_at(board, notes, site)
        count_shipments(board, notes)
    for site in range(board.rules["warehouses"]):
        listening.weigh_claims(board, notes, site)


@large_rule
def _use_other_levers(board: TalkBoard, notes: Notes) -> None:
    """In the last turn, when it knows most."""
    first = board.clock["entries"]
    levers.send_trucks(board, notes)
    if notes.habits["procures"]:
        levers.procure(board, notes)
    if notes.habits["defers"]:
        levers.defer(board, notes)
    clear_deal_terms(board, first)


@rule
def _sort_by_kind(board: TalkBoard, notes: Notes) -> None:
    """The order of a typed proposal, so that tuning on the engine's own board plays the very same game."""
    entries, riders = board.entries, board.deal_terms
    for index in range(board.clock["agreed"] + 1, board.clock["entries"]):
        notes.spare_entry[0], notes.spare_rider[0], place = entries[index], riders[index], index
        while place > board.clock["agreed"] and entries[place - 1]["kind"] > notes.spare_entry[0]["kind"]:
            entries[place] = entries[place - 1]
            riders[place] = riders[place - 1]
            place -= 1
        entries[place], riders[place] = notes.spare_entry[0], notes.spare_rider[0]


def tell_all(world: TalkWorld, notes: Notes) -> None:
    """Privileged: at a round's start, each site's traits and its manner."""
    if world.talks["turn"] == 0:
        tell(world, notes)
        partners, manners = notes.partners, world.manners
        partners["opening"], partners["bears"] = (
            manners["opening"] * world.talk_rules["turns_on"],
            manners["patience"],
        )
        partners["faith"] = manners["faith"]
        partners["sincerity"] = [
            math.log((0.01 + candour) / (1.01 - candour)) for candour in manners["candour"]
        ]
