"""What the engine would find wrong with a partner's messages and its motion, from its observation alone."""

from collections import defaultdict
from collections.abc import Iterator

from supplymind.game.names import Names
from supplymind.game.network import fill
from supplymind.game.rules.codes import Phase
from supplymind.game.talks.state import TalkWorld
from supplymind.game.views.acting import talk_changes
from supplymind.game.views.messages import Transcript, check_messages
from supplymind.game.views.typed import PublicView
from supplymind.game.views.typed_actions import DepotAction, WarehouseAction
from supplymind.harness.errors import ActionError, brief


def faults_of_talk(view: PublicView, action: WarehouseAction | DepotAction) -> Iterator[str]:
    if view.talks is None:
        return
    names = Names(view.warehouses, view.rules.skus)
    sites, seat = len(names.warehouses), names.seats.index(view.agent)
    world = TalkWorld.allocate(
        defaultdict(lambda: 1, warehouses=sites, holders=sites + 1)
    )  # only its rules count
    fill(world.talk_rules, dict(view.talks.rules))
    world.rules["warehouses"], world.rules["longest_coalition"] = sites, view.rules.longest_coalition
    world.clock["phase"] = Phase[view.phase.upper()]
    for message in check_messages(names, world, seat, action.messages or []).illegal:
        yield f"the message to {brief(message['to'])} is illegal: {message['explanation']}"
    try:
        list(talk_changes(names, world, Transcript(), seat, action))
    except ActionError as error:
        yield str(error).removeprefix("malformed action: ")
