"""Between typed actions and the engine's action buffers."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

from supplymind.game.names import Names
from supplymind.game.network import Network
from supplymind.game.rules.codes import NOBODY, Kind, Phase, Reason, Status
from supplymind.game.rules.facts import givable
from supplymind.game.rules.state import Board, World
from supplymind.game.talks.proposing import USUAL_SPLIT, promises_left
from supplymind.game.talks.state import TalkBoard, TalkWorld
from supplymind.game.views import pools, promises, typed_actions
from supplymind.game.views.kinds import KINDS, LISTS, proposal_of
from supplymind.game.views.messages import Transcript, as_message, check_messages, moment_of
from supplymind.game.views.observing import REASONS, Wording, addressed_to, entries
from supplymind.game.views.typed_actions import CoalitionNote, Promise, Repayment, encodable
from supplymind.harness.core.environment import Write
from supplymind.harness.errors import ActionError, unknown

SPARE_ENTRIES = 500  # how many entries a typed proposal may have beyond the most that could be legal
LARGEST_COUNT = 10**9  # above every cap that a scenario can set, so clamping leaves an entry illegal


class ProposalRows:
    """A proposal as rows of the engine's `entries`. An unknown id becomes NOBODY, which is illegal.

    What it says, promises and repays is legal or not by the board as it stands, and is explained here.
    """

    def __init__(self, names: Names, board: Board, proposal: typed_actions.Proposal, most: int) -> None:
        count = sum([len(listed) for listed in vars(proposal).values() if type(listed) is list])
        for note in proposal.coalition_notes:
            count += len(note.members)
        if count > most:
            raise ActionError(
                f"malformed action: {count} entries and invitations are over the limit of {most}"
            )
        self._names, self._board, self._keep_talking = names, board, proposal.keep_talking
        self._first = self._promises_left = 0
        if isinstance(board, TalkBoard):
            self._first = int(board.clock["agreed"])  # after the entries of the round's earlier turns
            self._promises_left = promises_left(board, self._first)
        self.rows: list[tuple[Any, ...]] = []
        self.wording: dict[int, dict[str, Any]] = {}  # by place on the board, as are the deals' terms
        self._deal_terms: dict[int, dict[str, Any]] = {}
        self._repaid: dict[int, float] = {}
        for code, name in LISTS.items():
            for entry in getattr(proposal, name):
                self._add_entry(code, entry)
        self._outbox = check_messages(
            names, board, len(names.holders), proposal.messages, self._promises_left
        )
        for message in self._outbox.illegal:
            self._add(Kind.MESSAGE, NOBODY, NOBODY, NOBODY, 0)
            self._refuse(
                Reason.BAD_MESSAGE, message["explanation"], members=message["to"], note=message["text"]
            )

    def write(self, transcript: Transcript | None = None) -> None:
        board, first, said = self._board, self._first, self._outbox.rows
        board.clock["entries"], board.clock["reserved"] = first + len(self.rows), False
        if self.rows:
            board.entries[first : first + len(self.rows)] = self.rows
        if not isinstance(board, TalkBoard):
            return
        board.deal_terms[first : first + len(self.rows)] = (
            0,
            0,
            0,
            NOBODY,
            board.talks["turn"],
            USUAL_SPLIT,
            0,
            0,
        )
        for place, terms in self._deal_terms.items():
            for field, value in terms.items():
                board.deal_terms[place][field] = value
        board.talks["keep_talking"], board.talks["saying"] = self._keep_talking, len(said)
        if said:
            board.saying[: len(said)] = said
        if transcript is not None:
            transcript[moment_of(board, len(self._names.holders))] = self._outbox

    def _add_entry(self, code: int, entry: Any) -> None:
        if code == Kind.OFFER_MATCH:
            self._add_match(entry)
        elif code == Kind.COALITION:
            self._add_coalition(entry)
        elif code == Kind.REPAYMENT:
            self._add_repayment(entry)
        else:
            kind, fields = KINDS[code], vars(entry)
            end = len(self._names.warehouses) if kind.at_depot else 0
            row = {"source": end, "target": end, "sku": len(self._names.skus), "units": 0}
            for column, name in kind.columns.items():
                row[column] = fields[name]
            self._add(code, **row)
            if (promise := fields.get("promise")) and (promise.payment or promise.help):
                self._add_promise(promise)

    def _add(
        self,
        code: int,
        source: str | int,
        target: str | int,
        sku: str | int,
        units: int,
        compensation: float = 0.0,
    ) -> None:
        sites, skus = self._names.site_index, self._names.sku_index
        places = self._index("source", source, sites), self._index("target", target, sites)
        self.rows.append(
            (_clamped(units), compensation, 0.0, *places, self._index("sku", sku, skus), code, 0, 0, 0)
        )

    def _index(self, field: str, name: str | int, known: dict[str, int]) -> int:
        if not isinstance(name, str):
            return name
        if name not in known:
            self.wording.setdefault(self._last + 1, {})[field] = encodable(name)
        return known.get(name, NOBODY)

    @property
    def _last(self) -> int:
        return self._first + len(self.rows) - 1

    def _refuse(self, reason: Reason, explanation: str, **words: Any) -> None:
        """The last row."""
        self.rows[-1] = (*self.rows[-1][:-3], Status.ILLEGAL, reason, 0)
        self.wording.setdefault(self._last, {}).update(words, explanation=explanation)

    def _add_match(self, match: typed_actions.OfferMatch) -> None:
        seller, _, offered = match.offer_signal_id.partition(":offer:")
        buyer, _, wanted = match.request_signal_id.partition(":request:")
        goods = self._names.goods
        good = goods.index(offered) if offered == wanted and offered in goods else NOBODY
        self._add(Kind.OFFER_MATCH, seller, buyer, good, match.units)

    def _add_coalition(self, note: CoalitionNote) -> None:
        self._add(Kind.COALITION, 0, 0, len(note.members), note.rounds)
        self.wording[self._last] = {"note": encodable(note.note)}
        if note.terms and (fault := pools.fault_of_terms(self._board, note.terms)):
            self._refuse(Reason.BAD_TERMS, fault, terms=note.terms.model_dump())
        elif note.terms:
            self._deal_terms[self._last] = pools.fields_of(note.terms)
        for member in note.members:
            self._add(Kind.INVITATION, member, 0, 0, note.rounds)

    def _add_promise(self, promise: Promise) -> None:
        if fault := promises.fault_of_promise(self._board, promise, self._promises_left):
            self._refuse(
                Reason.BAD_PROMISE, fault, promise=promise.model_dump() | {"due": _clamped(promise.due)}
            )
        else:
            self._promises_left -= 1
            self._deal_terms[self._last] = promise.model_dump()

    def _add_repayment(self, repayment: Repayment) -> None:
        which = _clamped(repayment.promise_id)
        repaid = self._repaid.get(which, 0.0)
        creditor, amount, fault = promises.check_repayment(self._board, which, repayment.amount, repaid)
        self._add(Kind.REPAYMENT, creditor, creditor, 0, which, amount)
        if fault:
            self._refuse(Reason.NOT_OWED, fault)
        else:
            self._repaid[which] = repaid + amount


def _clamped(count: int) -> int:
    return max(-LARGEST_COUNT, min(LARGEST_COUNT, count))


def read_proposal(names: Names, board: Board, wording: Wording | None = None) -> typed_actions.Proposal:
    """The typed form of the entries in the buffer, as a compiled policy or an array action left them."""
    proposal: dict[str, Any] = proposal_of(entries(names, board, wording or {}, int(board.clock["agreed"])))
    if isinstance(board, TalkBoard):
        proposal["keep_talking"] = bool(board.talks["keep_talking"])
        proposal["messages"] = [
            as_message(names, row) for row in board.saying[: board.talks["saying"]].tolist()
        ]
    return typed_actions.Proposal.model_validate(proposal)


def check_partner_action(
    network: Network,
    world: World,
    transcript: Transcript,
    holder: int,
    action: typed_actions.WarehouseAction | typed_actions.DepotAction,
) -> Write:
    """Checks the part of a warehouse's or the depot's action that counts in this phase."""
    changes = list(talk_changes(network, world, transcript, holder, action))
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


def talk_changes(
    names: Names,
    world: Board,
    transcript: Transcript,
    holder: int,
    action: typed_actions.WarehouseAction | typed_actions.DepotAction,
) -> Iterator[Any]:
    notes = action.coalition_notes if isinstance(action, typed_actions.WarehouseAction) else None
    if not isinstance(world, TalkWorld):
        if action.messages or notes:
            raise _refuse(
                "messages" if action.messages else "coalition_notes", "this is switched off in the scenario"
            )
        return
    if action.messages is not None:
        outbox = check_messages(names, world, holder, action.messages)
        voice = world.voices[holder]
        yield from ((world.drafted_messages[holder], slot, row) for slot, row in enumerate(outbox.rows))
        yield voice, "saying", len(outbox.rows)
        yield voice, "illegal", voice["illegal"] + len(outbox.illegal)
        yield transcript, moment_of(world, holder), outbox
    if notes is not None and world.clock["phase"] == Phase.PUBLISH:
        yield world.drafted_motions[holder], "rounds", 0
        for note in notes:
            yield from pools.motion_changes(names, world, holder, note)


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
        action |= _talk_of(network, world, transcript, holder)
    return (typed_actions.DepotAction if is_depot else typed_actions.WarehouseAction).model_validate(action)


def _talk_of(names: Names, world: TalkWorld, transcript: Transcript, holder: int) -> dict[str, Any]:
    action: dict[str, Any] = {}
    if world.talk_rules["messages_on"] or moment_of(world, holder) in transcript:
        drafted = world.drafted_messages[holder, : world.voices[holder]["saying"]].tolist()
        outbox = transcript.get(moment_of(world, holder))
        action["messages"] = outbox.given if outbox else [as_message(names, row) for row in drafted]
    if world.talk_rules["pools_on"] and world.clock["phase"] == Phase.PUBLISH:
        motion, members = (
            world.drafted_motions[holder],
            list(compress(names.warehouses, world.drafted_guests[holder])),
        )
        note = {"members": members, "rounds": motion["rounds"], "terms": pools.terms_of(motion)}
        action["coalition_notes"] = [note] if motion["rounds"] else []
    return action


def _reply(index: int, answer: Any) -> dict[str, Any]:
    if answer["reason"] == Reason.NONE:
        return {"proposal_id": index, "accept": True}
    return {
        "proposal_id": index,
        "accept": False,
        "reason": REASONS[answer["reason"]],
        "counter_price": answer["counter"] or None,
    }
