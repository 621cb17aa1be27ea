"""The rules for either kind of world. A scenario without talks compiles none of theirs."""

from supplymind.compiled.choosing import by_block
from supplymind.compiled.functions import rule
from supplymind.game import generator
from supplymind.game.rules import round as usual
from supplymind.game.rules.state import World, board_of
from supplymind.game.talks import round as talks
from supplymind.game.talks.state import TalkWorld, talk_board_of


@rule
def _never(world: World) -> bool:
    return False


start_case = by_block(TalkWorld, talks.start_case, generator.start_case)
play_until = by_block(TalkWorld, talks.play_until, usual.play_until)
public_part = by_block(TalkWorld, talk_board_of, board_of)
is_between_turns = by_block(TalkWorld, talks.is_between_turns, _never)
