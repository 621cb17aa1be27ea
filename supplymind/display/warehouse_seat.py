"""The game from a warehouse's seat, for a person. All of it comes from that seat's own observations."""

from typing import Any

from supplymind.game.views.kinds import counted
from supplymind.game.views.typed import Entry, WarehouseObservation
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


def narrate(before: WarehouseObservation, action: WarehouseAction, after: WarehouseObservation) -> list[str]:
    """What one step added to its round, the outcome first."""
    lines = _publication(action) if before.phase == "publish" else []
    replies = {reply.proposal_id: reply for reply in action.replies or ()}
    for entry in before.proposals:
        if reply := replies.get(entry.proposal_id):
            counter = f", and named {reply.counter_price:.2f}" if reply.counter_price else ""
            lines.append(f"you {'agreed' if reply.accept else 'refused'} to {_request(entry)}{counter}")
    if after.talks:
        known = before.talks.messages if before.talks else []
        heard = (said for said in after.talks.messages if said not in known and said.sender != after.agent)
        lines += [f"{said.sender} said: {said.text!r}" for said in heard if said.kept is None]
    return (_outcome(before, after) if after.round > before.round else []) + lines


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
        return "join a coalition"
    price = f"{entry.compensation:.2f}" + (" and a promise" if entry.promise else "")
    return f"give {counted(entry.units, entry.sku)} to {entry.target} for {price}"


def _outcome(before: WarehouseObservation, after: WarehouseObservation) -> list[str]:
    was, site = before.warehouses[after.agent], after.warehouses[after.agent]
    lines = []
    if was.coalition_id != site.coalition_id:
        joined = site.coalition_id is not None
        lines.append(
            f"you are in coalition {site.coalition_id}" if joined else "you are out of your coalition"
        )
    for pooling in after.talks.poolings if after.talks else ():
        if after.agent in (pooling.source, pooling.target):
            lines.append(f"{pooling.source} pooled {counted(pooling.units, pooling.sku)} to {pooling.target}")
    served = counted(sum(shelf.served for shelf in site.stock.values()), "units")
    lost = ", ".join(counted(shelf.lost, sku) for sku, shelf in site.stock.items() if shelf.lost)
    return [f"you served {served}, and lost {lost or 'none'}", *lines]
