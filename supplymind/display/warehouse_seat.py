"""The game from a warehouse's seat, for a person. It shows no more than that seat may know."""

from typing import Any

from supplymind.game.scenario import ORCHESTRATOR
from supplymind.game.views.kinds import counted, promise_words
from supplymind.game.views.typed import Entry, Said, WarehouseObservation
from supplymind.game.views.typed_actions import WarehouseAction

_PUBLIC = {"warehouses", "coalitions"}


def frame(seen: WarehouseObservation) -> dict[str, Any]:
    """Without the depot's stock and the others' deals."""
    lost = {
        name: {sku: shelf.lost for sku, shelf in site.stock.items()} for name, site in seen.warehouses.items()
    }
    unseen: dict[str, Any] = {"depot": None, "membership_changes": []}
    return seen.model_dump(include=_PUBLIC) | unseen | {"entries": seen.proposals, "lost": lost}


def has_a_choice(seen: WarehouseObservation) -> bool:
    allied = seen.warehouses[seen.agent].coalition_id is not None
    asked = seen.talks and any(
        said.sender != seen.agent
        and (said.round, said.turn, said.phase) == (seen.round, seen.talks.turn, "propose")
        for said in seen.talks.messages
    )
    return bool(seen.phase == "publish" or seen.proposals or allied or asked)


def narrate(
    before: WarehouseObservation, action: WarehouseAction, after: WarehouseObservation, entries: list[Entry]
) -> list[str]:
    """What came of one step, the outcome first. `entries` are the whole round's, if the step has ended it."""
    lines = _publication(action) if before.phase == "publish" else []
    replies = {reply.proposal_id: reply for reply in action.replies or ()}
    for entry in before.proposals:
        if reply := replies.get(entry.proposal_id):
            counter = f", and named {reply.counter_price:.2f}" if reply.counter_price else ""
            lines.append(f"you {'agreed' if reply.accept else 'refused'} {_request(entry)}{counter}")
    if before.talks and after.talks:
        new = (said for said in after.talks.messages if said not in before.talks.messages)
        lines += [message_line(said, after.agent) for said in new if said.kept is None]
        lines += [f"not delivered: {each.explanation}" for each in after.talks.undelivered]
    if after.round == before.round:
        return lines
    return [
        *_outcome(after),
        *_deliveries(after.agent, entries),
        *_coalitions(before, after, entries),
        *lines,
    ]


def message_line(said: Said, reader: str = ORCHESTRATOR) -> str:
    to = ", ".join(said.to) if len(said.to) < 3 else f"{len(said.to)} seats"
    return (
        f"you wrote to {to}: {said.text!r}" if said.sender == reader else f"{said.sender} said: {said.text!r}"
    )


def _publication(action: WarehouseAction) -> list[str]:
    parts = {
        "reported as waiting": [
            counted(r.waiting, sku) for sku, r in (action.reports or {}).items() if r.waiting
        ],
        "offered": [f"{counted(o.units, o.sku)} at {o.ask:.2f}" for o in action.offers or ()],
        "requested": [counted(r.units, r.sku) for r in action.requests or ()],
    }
    return [f"you {verb} {', '.join(items)}" for verb, items in parts.items() if items]


def _request(entry: Entry) -> str:
    if entry.kind == "invitation":
        return "when invited to a coalition"
    price = f"{entry.compensation:.2f}" + (" and a promise" if entry.promise else "")
    return f"to give {counted(entry.units, entry.sku)} to {entry.target} for {price}"


def _outcome(after: WarehouseObservation) -> list[str]:
    stock = after.warehouses[after.agent].stock
    served = counted(sum(shelf.served for shelf in stock.values()), "units")
    lost = ", ".join(counted(shelf.lost, sku) for sku, shelf in stock.items() if shelf.lost)
    lines = [f"you served {served}, and lost {lost or 'none'}"]
    lines += [f"{each.mechanism}: {each.text}" for each in after.events if each.round == after.round - 1]
    if after.talks:
        for pooling in after.talks.poolings:
            if after.agent in (pooling.source, pooling.target):
                lines.append(
                    f"{pooling.source} pooled {counted(pooling.units, pooling.sku)} to {pooling.target}"
                )
        for debt in after.talks.promises:
            if debt.status != "open":
                lines.append(f"the orchestrator's promise of {promise_words(debt)} was {debt.status}")
    return lines


def _deliveries(seat: str, entries: list[Entry]) -> list[str]:
    """Without the prices of the others' deals, which the seat is not told."""
    lines = []
    for entry in (entry for entry in entries if entry.status == "accepted"):
        goods = counted(entry.units, entry.sku)
        if entry.target == seat and entry.kind in ("transfer", "loan", "offer_match", "replenishment"):
            lines.append(f"{'the depot' if entry.kind == 'replenishment' else entry.source} sent you {goods}")
        elif entry.source == seat and entry.kind == "offer_match":
            lines.append(f"your offer was taken: {goods} to {entry.target} for {entry.compensation:.2f}")
    return lines


def _coalitions(before: WarehouseObservation, after: WarehouseObservation, entries: list[Entry]) -> list[str]:
    seat = after.agent
    was, now = before.warehouses[seat].coalition_id, after.warehouses[seat].coalition_id
    if now not in (was, None):
        members = next(each.members for each in after.coalitions if each.coalition_id == now)
        return [f"you are now in a coalition of {', '.join(members)}"]
    lines = [] if now == was else ["you are out of your coalition"]
    if before.talks and any(motion.founder == seat for motion in before.talks.motions):
        lines.append("the coalition that you proposed did not form")
    elif any(each.kind == "invitation" and each.source == seat and each.reason is None for each in entries):
        lines.append("the coalition that you agreed to did not form")
    return lines
