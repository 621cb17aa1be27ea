"""Between typed actions and the engine's action buffers."""

from collections.abc import Iterable
from typing import Any

from supplymind.game.names import Names
from supplymind.game.network import Network
from supplymind.game.rules.codes import NOBODY, Kind, Phase, Reason
from supplymind.game.rules.facts import givable
from supplymind.game.rules.state import Board, World
from supplymind.game.talks.state import TalkBoard, TalkWorld
from supplymind.game.views import acting_talks, typed_actions
from supplymind.game.views.messaging import Transcript, encodable
from supplymind.game.views.observing import REASONS, Wording, addressed_to, entries
from supplymind.harness.core.environment import Write
from supplymind.harness.errors import ActionError, unknown

SPARE_ENTRIES = 500  # how many entries a typed proposal may have beyond the most that could be legal
LARGEST_COUNT = 10**9  # above every cap that a scenario can set, so clamping leaves an entry illegal
_USUAL_LISTS = list(typed_actions.Proposal().model_dump())


class ProposalRows:
    """A proposal as rows of the engine's `entries`. An unknown id becomes NOBODY, which is illegal."""

    def __init__(self, names: Names, proposal: typed_actions.Proposal, most: int) -> None:
        self._names = names
        self._riders: acting_talks.Riders | None = None
        self.rows: list[tuple[Any, ...]] = []
        self.wording: dict[int, dict[str, Any]] = {}
        depot = len(names.warehouses)
        self._has_riders = False
        count = sum([len(listed) for listed in vars(proposal).values() if type(listed) is list])
        for note in proposal.coalition_notes:
            count += len(note.members)
            self._has_riders |= note.terms is not None
        if count > most:
            raise ActionError(
                f"malformed action: {count} entries and invitations are over the limit of {most}"
            )
        for sent in proposal.central_replenishments:
            self._add(Kind.REPLENISHMENT, depot, sent.to_warehouse, sent.sku, sent.units)
        for bought in proposal.central_procurements:
            self._add(Kind.PROCUREMENT, depot, depot, bought.sku, bought.units)
        for match in proposal.offer_matches:
            self._add_match(match)
        for moved in proposal.inventory_transfers:
            self._has_riders |= moved.promise is not None
            self._add(
                Kind.TRANSFER,
                moved.from_warehouse,
                moved.to_warehouse,
                moved.sku,
                moved.units,
                moved.compensation,
            )
        for loan in proposal.driver_loans:
            self._has_riders |= loan.promise is not None
            self._add(
                Kind.LOAN,
                loan.from_warehouse,
                loan.to_warehouse,
                len(names.skus),
                loan.driver_count,
                loan.compensation,
            )
        for deferral in proposal.deferrals:
            self._add(Kind.DEFERRAL, 0, deferral.warehouse_id, deferral.sku, 0)
        for note in proposal.coalition_notes:
            self.wording[len(self.rows)] = {"note": encodable(note.note)}
            self._add(Kind.COALITION, 0, 0, len(note.members), note.rounds)
            for member in note.members:
                self._add(Kind.INVITATION, member, 0, 0, note.rounds)

    def check_talks(self, board: Board, proposal: typed_actions.Proposal) -> None:
        """What the proposal says, promises and repays is legal or not by the board as it stands."""
        if isinstance(board, TalkBoard) or proposal.messages or proposal.repayments or self._has_riders:
            self._riders = acting_talks.Riders(self._names, board, proposal, self.rows, self.wording)

    def write(self, board: Board, transcript: Transcript | None = None) -> None:
        """After the entries of the round's earlier turns."""
        first = int(board.clock["agreed"]) if isinstance(board, TalkBoard) else 0
        board.clock["entries"], board.clock["reserved"] = first + len(self.rows), False
        if self.rows:
            board.entries[first : first + len(self.rows)] = self.rows
        if self._riders:
            self._riders.write(transcript)

    def _add(
        self,
        kind: Kind,
        source: str | int,
        target: str | int,
        good: str | int,
        units: int,
        price: float = 0.0,
    ) -> None:
        sites, skus = self._names.site_index, self._names.sku_index
        places = (
            self._index("source", source, sites),
            self._index("target", target, sites),
            self._index("sku", good, skus),
        )
        self.rows.append((max(-LARGEST_COUNT, min(LARGEST_COUNT, units)), price, 0.0, *places, kind, 0, 0, 0))

    def _index(self, field: str, name: str | int, known: dict[str, int]) -> int:
        if isinstance(name, int):
            return name
        if name not in known:
            self.wording.setdefault(len(self.rows), {})[field] = encodable(name)
        return known.get(name, NOBODY)

    def _add_match(self, match: typed_actions.OfferMatch) -> None:
        seller, _, offered = match.offer_signal_id.partition(":offer:")
        buyer, _, wanted = match.request_signal_id.partition(":request:")
        goods = self._names.goods
        good = goods.index(offered) if offered == wanted and offered in goods else NOBODY
        self._add(Kind.OFFER_MATCH, seller, buyer, good, match.units)


def read_proposal(names: Names, board: Board, wording: Wording | None = None) -> typed_actions.Proposal:
    """The typed form of the entries in the buffer, as a compiled policy or an array action left them."""
    proposal: dict[str, Any] = proposal_of(entries(names, board, wording or {}, int(board.clock["agreed"])))
    if isinstance(board, TalkBoard):
        proposal |= acting_talks.rest_of_proposal(names, board)
    return typed_actions.Proposal.model_validate(proposal)


def proposal_of(described: Iterable[Any]) -> dict[str, list[Any]]:
    lists: dict[str, list[Any]] = {name: [] for name in _USUAL_LISTS}
    for entry in described:
        source, target, sku, units = entry["source"], entry["target"], entry["sku"], entry["units"]
        deal = {"from_warehouse": source, "to_warehouse": target, "compensation": entry["compensation"]}
        riders = {name: entry[name] for name in ("promise", "terms") if name in entry}
        match entry["kind"]:
            case "replenishment":
                lists["central_replenishments"].append({"to_warehouse": target, "sku": sku, "units": units})
            case "procurement":
                lists["central_procurements"].append({"sku": sku, "units": units})
            case "offer_match":
                signals = {
                    "offer_signal_id": f"{source}:offer:{sku}",
                    "request_signal_id": f"{target}:request:{sku}",
                }
                lists["offer_matches"].append(signals | {"units": units})
            case "transfer":
                lists["inventory_transfers"].append(deal | {"sku": sku, "units": units} | riders)
            case "loan":
                lists["driver_loans"].append(deal | {"driver_count": units} | riders)
            case "deferral":
                lists["deferrals"].append({"warehouse_id": target, "sku": sku})
            case "coalition":
                lists["coalition_notes"].append(
                    {"members": entry["members"], "rounds": units, "note": entry["note"]} | riders
                )
            case "repayment":
                lists.setdefault("repayments", []).append(
                    {"promise_id": units, "amount": entry["compensation"]}
                )
    return lists


def check_partner_action(
    network: Network,
    world: World,
    transcript: Transcript,
    holder: int,
    action: typed_actions.WarehouseAction | typed_actions.DepotAction,
) -> Write:
    """Checks the part of a warehouse's or the depot's action that counts in this phase."""
    changes = list(acting_talks.partner_changes(network, world, transcript, holder, action))
    if world.clock["phase"] == Phase.RESPOND:
        changes += _replies(world, holder, action.replies)
        if isinstance(action, typed_actions.WarehouseAction):
            changes += _service(world, holder, action)
    elif isinstance(action, typed_actions.WarehouseAction):
        changes += _publication(network, world, holder, action)

    def write() -> None:
        for row, field, value in changes:
            row[field] = value

    return write


def _refuse(field: str, problem: str) -> ActionError:
    return ActionError(f"malformed action: {field}: {problem}")


def _publication(
    network: Network, world: World, site: int, action: typed_actions.WarehouseAction
) -> Iterable[Any]:
    drafts = world.drafts[site]
    if action.reports is not None:
        for sku in action.reports:
            if sku not in network.sku_index:
                raise _refuse("reports", unknown("SKU", sku, network.skus))
        for draft, sku in zip(drafts, network.skus, strict=False):
            yield from (
                (draft, field, units) for field, units in action.reports.get(sku, typed_actions.Report())
            )
    posted: dict[str, Any] = {"offer": action.offers, "request": action.requests}
    for field, signals in posted.items():
        if signals is None:
            continue
        yield drafts, field, 0
        seen = set()
        for place, signal in enumerate(signals):
            if signal.sku not in network.goods:
                raise _refuse(f"{field}s[{place}].sku", unknown("SKU", signal.sku, network.goods))
            if signal.sku in seen:
                raise _refuse(f"{field}s[{place}].sku", f"{signal.sku} is given twice")
            seen.add(signal.sku)
            good = network.goods.index(signal.sku)
            yield drafts[good], field, signal.units
            if isinstance(signal, typed_actions.PostedOffer):
                if signal.units > (held := givable(world, site, good)):
                    raise _refuse(f"offers[{place}].units", f"an offer is binding, and it has only {held}")
                yield drafts[good], "ask", signal.ask


def _replies(world: World, holder: int, replies: list[typed_actions.Reply] | None) -> Iterable[Any]:
    if replies is None:
        return
    unanswered = addressed_to(world, holder)
    for place, reply in enumerate(replies):
        if reply.proposal_id not in unanswered:
            raise _refuse(f"replies[{place}].proposal_id", f"the proposals left to answer are {unanswered}")
        unanswered.remove(reply.proposal_id)
        answer = world.answers[reply.proposal_id]
        yield answer, "reason", Reason.NONE if reply.accept else Reason[reply.reason.upper()]
        yield answer, "counter", reply.counter_price or 0.0
    for index in unanswered:
        yield world.answers[index], "reason", Reason.DECLINED
        yield world.answers[index], "counter", 0.0


def _service(world: World, site: int, action: typed_actions.WarehouseAction) -> Iterable[Any]:
    if action.leave_coalition is not None:
        yield world.minds[site], "leaving", action.leave_coalition
    queue = world.queues[site, : world.minds[site]["queued"]]
    first = list(dict.fromkeys(action.serve_first or []))
    for place, order_id in enumerate(first):
        if not 0 <= order_id < len(queue):
            raise _refuse(f"serve_first[{place}]", f"there is no such order among its {len(queue)} open ones")
        yield queue[order_id], "priority", queue["priority"].max() + len(first) - place


def read_partner_action(
    network: Network, world: World, transcript: Transcript, holder: int
) -> typed_actions.WarehouseAction | typed_actions.DepotAction:
    """The typed form of what a warehouse's or the depot's buffers hold for this phase."""
    action: dict[str, Any] = {}
    is_depot = holder == len(network.warehouses)
    if world.clock["phase"] == Phase.RESPOND:
        action["replies"] = [_reply(index, world.answers[index]) for index in addressed_to(world, holder)]
        if not is_depot:
            priorities = world.queues[holder, : world.minds[holder]["queued"]]["priority"]
            action["serve_first"] = (-priorities).argsort(kind="stable").tolist()
            action["leave_coalition"] = bool(world.minds[holder]["leaving"])
    elif world.clock["phase"] == Phase.PUBLISH and not is_depot:
        drafts = dict(zip(network.goods, world.drafts[holder], strict=True))
        action["reports"] = {
            sku: {field: drafts[sku][field] for field in typed_actions.Report.model_fields}
            for sku in network.skus
        }
        action["offers"] = [
            {"sku": good, "units": d["offer"], "ask": d["ask"]} for good, d in drafts.items() if d["offer"]
        ]
        action["requests"] = [
            {"sku": good, "units": d["request"]} for good, d in drafts.items() if d["request"]
        ]
    if isinstance(world, TalkWorld) and action:
        action |= acting_talks.rest_of_partner_action(network, world, transcript, holder)
    return (typed_actions.DepotAction if is_depot else typed_actions.WarehouseAction).model_validate(action)


def _reply(index: int, answer: Any) -> dict[str, Any]:
    if answer["reason"] == Reason.NONE:
        return {"proposal_id": index, "accept": True}
    return {
        "proposal_id": index,
        "accept": False,
        "reason": REASONS[answer["reason"]],
        "counter_price": answer["counter"] or None,
    }
