"""What a trace holds of the talks. Each part is empty for a scenario without them."""

from typing import Any

from supplymind.game.case import Game
from supplymind.game.rules.codes import Phase
from supplymind.game.talks import messages, promises
from supplymind.game.talks.proposing import is_statement, is_vow
from supplymind.game.talks.state import PAGES, TalkWorld
from supplymind.game.views import observing_talks
from supplymind.game.views.messaging import as_message, as_said
from supplymind.harness.traces.lines import Json


def _page(log: Any, counts: Any, round: int) -> Any:
    return log[round % PAGES, : counts[round % PAGES]]


def _said(game: Game, world: TalkWorld, round: int, message: Any) -> Json:
    return as_said(game.network, world, game.transcript, round, message.item())


def _judged(game: Game, world: TalkWorld, log: Any, counts: Any) -> list[Json]:
    """The last round's promises of an offer, which this round's offers keep or break."""
    then = game.round - 1
    return [_said(game, world, then, message) for message in _page(log, counts, then) if is_vow(message)]


def state(game: Game) -> Json:
    if not isinstance(world := game.world, TalkWorld):
        return {}
    judged = _judged(game, world, world.heard, world.heard_counts)
    return {"motions": observing_talks.motions(game.network, world), "judged": judged}


def outcome(game: Game) -> Json:
    """Between turns, as a page shows it, it has the messages of the round so far."""
    if not isinstance(world := game.world, TalkWorld):
        return {}
    talks = {
        "turns": game.turn or int(world.talks["turns_taken"]),
        "messages": game.heard(),
        "promises": observing_talks.debts(game.network, world),
        "word": observing_talks.word(game.network, world),
        "poolings": observing_talks.poolings(game.network, world),
    }
    return {"talks": talks}


def hidden_setting(game: Game) -> Json:
    if not isinstance(world := game.world, TalkWorld):
        return {}
    return {
        "manners": {
            name: observing_talks.manner_of(world, site) for name, site in game.network.site_index.items()
        }
    }


def hidden_state(game: Game) -> Json:
    if not isinstance(world := game.world, TalkWorld):
        return {}
    return {"judged": _judged(game, world, world.log, world.log_counts)}


def hidden_outcome(game: Game) -> Json:
    if not isinstance(world := game.world, TalkWorld):
        return {}
    then, sites, said = game.round - 1, game.network.site_index, []
    truths = world.truths[then % PAGES].tolist()
    for message, truth in zip(_page(world.log, world.log_counts, then), truths, strict=False):
        verdict = {"truth": truth, "true": bool(messages.is_true(message["topic"], message["amount"], truth))}
        verdict = verdict if is_statement(message) else dict.fromkeys(verdict)
        said.append(_said(game, world, then, message) | {"kept": None} | verdict)
    talks = {
        "messages": said,
        "credit": {name: float(promises.credit(world, site)) for name, site in sites.items()},
        "pool_gains": dict(zip(sites, world.negotiations["last_pool_gain"].tolist(), strict=True)),
        "pooling_gains": world.pooling_gains[: world.talks["poolings"]].tolist(),
        "promise_worths": world.appraisals["worth"][: world.clock["entries"]].tolist(),
    }
    return {"talks": talks}


def rest_of_action(game: Game, round: int, turn: int) -> Json:
    """What the orchestrator's action in a turn that has just been played held besides its entries."""
    if not isinstance(world := game.world, TalkWorld):
        return {}
    seat = len(game.network.holders)
    if outbox := game.transcript.get((round, turn, Phase.PROPOSE, seat)):
        said = [message.model_dump() for message in outbox.given]
    else:
        heard = _page(world.heard, world.heard_counts, round)
        own = heard[(heard["sender"] == seat) & (heard["turn"] == turn)]
        said = [as_message(game.network, row) for row in own.tolist()]
    return ({"messages": said} if said else {}) | ({"keep_talking": True} if game.turn else {})
