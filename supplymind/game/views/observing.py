"""Builds typed observations. The orchestrator's is built from the board alone."""

from collections.abc import Mapping
from itertools import compress, repeat
from typing import Any

from supplymind.game.names import Names
from supplymind.game.network import Network
from supplymind.game.rules.codes import NOBODY, TERMS, Kind, Membership, Phase, Reason, Status
from supplymind.game.rules.facts import free_trucks
from supplymind.game.rules.proposals import is_answered
from supplymind.game.rules.state import SHELF, TRACK_RECORD, Board, World
from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from supplymind.game.talks.state import TalkBoard, TalkWorld
from supplymind.game.views import messages, pools, promises, secrets, typed
from supplymind.game.views.explanations import explain
from supplymind.game.views.kinds import KINDS
from supplymind.game.views.messages import Transcript
from supplymind.game.views.unvalidated import assembled, uncollected

# What the engine has no number for, by entry: a note's text, and names that it does not know.
Wording = Mapping[int, Mapping[str, Any]]

PHASES, KIND_NAMES, STATUSES, REASONS, CHANGES = (
    [code.name.lower() for code in codes] for codes in (Phase, Kind, Status, Reason, Membership)
)
SHOWN_OF_A_SHELF = list(SHELF.names or ())[:9]  # from `units` to `lost`
_SHOWN = SHELF[SHOWN_OF_A_SHELF]


@uncollected
def observe_orchestrator(
    network: Network, board: Board, wording: Wording, transcript: Transcript, rules: typed.Rules
) -> typed.Observation:
    fields = orchestrator_fields(network, board, wording, transcript, rules)
    if "talks" in fields or any("explanation" in words for words in wording.values()):
        return typed.Observation.model_validate(fields)
    return assembled(typed.Observation, fields)


def orchestrator_fields(
    network: Network, board: Board, wording: Wording, transcript: Transcript, rules: Any
) -> dict[str, Any]:
    """Nothing validates these, so they come in the model's order, each of the very type that it states."""
    clock, shelves, names = board.clock, _shelves(board), TRACK_RECORD.names or ()
    records = map(dict, map(zip, repeat(names), board.records.tolist()))  # a comprehension is slower
    public = _public(network, board, ORCHESTRATOR, shelves, rules)
    if isinstance(board, TalkBoard):
        public["talks"] = _talks(network, board, transcript, len(network.holders))
    return public | {
        "budget": float(clock["budget"]) if board.rules["budget_on"] else None,
        "depot": _depot(network, board, shelves),
        "track_records": dict(zip(network.warehouses, records, strict=True)),
        "feedback": {
            "reward": float(clock["welfare"]),
            "total_reward": float(clock["total_welfare"]),
            "terms": dict(zip(TERMS, board.terms.item(), strict=True)),
            "answers": entries(network, board, wording),
            "membership_changes": membership_changes(network, board),
        },
    }


def observe_partner(
    network: Network, world: World, wording: Wording, transcript: Transcript, rules: typed.Rules, holder: int
) -> typed.DepotObservation | typed.WarehouseObservation:
    name, shelves, proposed = network.holders[holder], _shelves(world), entries(network, world, wording)
    fields = _public(network, world, name, shelves, rules)
    fields["proposals"] = [proposed[index] for index in addressed_to(world, holder)]
    fields["last_utility"] = world.utilities[holder]["last"]
    if isinstance(world, TalkWorld):
        fields["talks"] = _talks(network, world, transcript, holder)
    if name == DEPOT:
        depot = _depot(network, world, shelves)
        return typed.DepotObservation(**fields, depot=depot, reserve_share=world.hidden["depot_reserve"])
    orders = secrets.open_orders(network, world, holder)
    return typed.WarehouseObservation(
        **fields,
        personality=secrets.personality_of(network, world, holder),
        traits=secrets.traits_of(world, holder),
        trust=world.minds[holder]["trust"],
        goodwill=secrets.goodwill_of(network, world, holder),
        orders=[typed.OpenOrder(order_id=place, **order) for place, order in enumerate(orders)],
        needs=secrets.needs_of(network, world, holder),
    )


def _talks(names: Names, board: Any, transcript: Transcript, seat: int) -> dict[str, Any]:
    """The orchestrator's part is read from a `TalkBoard`, and a partner's from the `TalkWorld`."""
    name, debts = names.seats[seat], promises.debts(names, board)
    is_partner = name != ORCHESTRATOR
    log = (board.log, board.log_counts) if is_partner else (board.heard, board.heard_counts)
    rules = dict(zip(board.talk_rules.dtype.names, board.talk_rules.item(), strict=True))
    if not rules["promise_penalty"]:
        del rules["promise_penalty"]  # as in the view's JSON: the server sends these very fields
    return {
        "rules": rules,
        "turn": int(board.talks["turn"]),
        "last_rounds_turns": int(board.talks["turns_taken"]),
        "messages": messages.recent(names, board, transcript, log[0], log[1], seat),
        "undelivered": transcript.undelivered(seat, messages.moment_of(board, seat)) if is_partner else [],
        "promises": [debt for debt in debts if debt["creditor"] == name] if is_partner else debts,
        "word": promises.word(names, board),
        "walked_out": list(compress(names.warehouses, board.standings["walked_out"])),
        "motions": pools.motions(names, board),
        "poolings": pools.poolings(names, board),
        "unspent": None if is_partner else _unspent(board),
        "insight": secrets.insight(names, board, seat) if name in names.site_index else None,
    }


def _unspent(board: TalkBoard) -> dict[str, Any]:
    rules = board.rules
    left = dict(zip(board.unreserved.dtype.names, board.unreserved.item(), strict=True))
    if board.talks["turn"] == 0 and board.clock["phase"] != Phase.RESPOND:
        left["budget"], left["trucks"] = float(board.clock["budget"]), int(free_trucks(board))
        left["deals"], left["capacity"] = int(rules["deals_per_round"]), int(rules["transfer_capacity"])
        left["procurement"] = int(rules["procurement_cap"])
    return left | {"budget": max(0.0, left["budget"]) if rules["budget_on"] else None}


def addressed_to(board: Board, holder: int) -> list[int]:
    """The entries that wait for this warehouse's or the depot's answer."""
    rows = board.entries[: board.clock["entries"]][["source", "status"]].tolist()
    return [
        index
        for index, (source, status) in enumerate(rows)
        if source == holder and status == Status.PENDING and is_answered(board.entries[index])
    ]


def entries(names: Names, board: Board, wording: Wording, first: int = 0) -> list[dict[str, Any]]:
    rows = board.entries[: board.clock["entries"]].tolist()
    described: list[dict[str, Any]] = []
    holders, goods = [*names.holders, None], [*names.goods, None]  # NOBODY is the last
    members: list[Any] = []
    note = ""
    coalition, invitation = Kind.COALITION, Kind.INVITATION  # an enum's member is slow to reach
    for index, (units, price, counter, source, target, good, kind, status, reason, _) in enumerate(
        rows[first:], first
    ):
        blank, social = KINDS[kind].blank, kind in (coalition, invitation)
        if kind == coalition:
            invited = range(index + 1, index + 1 + good)
            members = [wording.get(row, {}).get("source", holders[rows[row][3]]) for row in invited]
            note = wording.get(index, {}).get("note", "")
        entry = {
            "proposal_id": index,
            "kind": KIND_NAMES[kind],
            "source": None if "source" in blank else holders[source],
            "target": None if "target" in blank else holders[target],
            "sku": None if "sku" in blank else goods[good],
            "units": units,
            "compensation": price,
            "status": STATUSES[status],
            "reason": REASONS[reason] if reason else None,
            "explanation": None,
            "counter_price": counter or None,
            "members": members if social else [],
            "note": note if social else "",
            **wording.get(index, {}),
        }
        if reason and not entry["explanation"]:
            entry["explanation"] = (
                described[-1]["explanation"]
                if kind == Kind.INVITATION and status == Status.ILLEGAL
                else explain(Reason(reason), entry, names, board.rules)
            )
        described.append(entry)
    if isinstance(board, TalkBoard):
        _add_deal_terms(names, board, described, first)
    return described


def _add_deal_terms(names: Names, board: TalkBoard, entries: list[dict[str, Any]], first: int) -> None:
    """An invitation shows its coalition's terms. What an illegal entry asked for is already there."""
    shared: dict[str, Any] = {}
    for entry, terms in zip(entries, board.deal_terms[first:], strict=False):
        entry["turn"] = int(terms["turn"])
        if terms["payment"] or terms["help"]:
            entry["promise"] = {
                "payment": float(terms["payment"]),
                "help": float(terms["help"]),
                "due": int(terms["due"]),
            }
        if entry["kind"] == "coalition":
            asked = entry.get("terms") or (pools.terms_of(terms) if board.talk_rules["pools_on"] else None)
            shared = ({"terms": asked} if asked else {}) | pools.founder_of(names, terms)
        if entry["kind"] in ("coalition", "invitation"):
            entry |= shared


def membership_changes(network: Network, board: Board) -> list[dict[str, Any]]:
    changes, coalitions = board.sites["membership"].tolist(), board.sites["membership_of"].tolist()
    former = pools.former_memberships(network, board) if isinstance(board, TalkBoard) else []
    return former + [
        {"warehouse_id": name, "coalition_id": coalition, "change": CHANGES[change]}
        for name, change, coalition in zip(network.warehouses, changes, coalitions, strict=True)
        if change
    ]


def _public(network: Network, board: Board, agent: str, shelves: list[Any], rules: Any) -> dict[str, Any]:
    offers, requests = signals(network, board)
    holders = [*network.holders, None]
    shipments: dict[tuple[int, int, int, int], int] = {}
    for units, _, origin, target, sku, arrives, _ in board.shipments[: board.clock["shipments"]].tolist():
        shipments[origin, target, sku, arrives] = units + shipments.get((origin, target, sku, arrives), 0)
    return {
        "task_id": network.scenario.name,
        "agent": agent,
        "round": int(board.clock["round"]),
        "total_rounds": network.scenario.rounds,
        "phase": PHASES[board.clock["phase"]],
        "rules": rules,
        "warehouses": _sites(network, board, shelves),
        "offers": offers,
        "requests": requests,
        "shipments": [
            {
                "source": holders[origin],
                "target": holders[target],
                "sku": network.skus[sku],
                "units": units,
                "arrives": arrives,
            }
            for (origin, target, sku, arrives), units in shipments.items()
            if units
        ],
        "loans": [
            {
                "source": holders[source],
                "target": holders[target],
                "drivers": drivers,
                "arrives": arrives,
                "returns": returns,
            }
            for drivers, source, target, arrives, returns in board.loans[: board.clock["loans"]].tolist()
        ],
        "coalitions": _coalitions(network, board),
    }


def _shelves(board: Board) -> list[Any]:
    return board.shelves.view(_SHOWN).tolist()


def _sites(network: Network, board: Board, shelves: list[Any]) -> dict[str, Any]:
    now, skus, lives = int(board.clock["round"]), network.skus, network.shelf_lives
    sites = {}
    for w, (free, absent, lent, borrowed, coalition, _, _, _, down) in enumerate(board.sites.tolist()):
        stock = {
            skus[k]: {
                "units": units,
                "units_by_age": _units_by_age(network, board, w, k, lots, now) if lives[k] else [],
                "inbound": inbound,
                "supply_soon": soon,
                "reported_waiting": waiting,
                "reported_expiring": expiring,
                "reported_expected": expected,
                "served": served,
                "lost": lost,
            }
            for k, (units, inbound, lots, soon, waiting, expiring, expected, served, lost) in enumerate(
                shelves[w]
            )
        }
        sites[network.warehouses[w]] = {
            "stock": stock,
            "own_drivers": free + absent + lent - borrowed,
            "free_drivers": free,
            "absent_drivers": absent,
            "lent_drivers": lent,
            "borrowed_drivers": borrowed,
            "supplier_down": down,
            "coalition_id": None if coalition == NOBODY else coalition,
        }
    return sites


def _units_by_age(network: Network, board: Board, holder: int, sku: int, lots: int, now: int) -> list[int]:
    by_age = [0] * network.shelf_lives[sku]
    if lots:
        for units, born, _, _ in board.lots[holder, sku, :lots].tolist():
            by_age[now - born] += units
    return by_age


def _depot(network: Network, board: Board, shelves: list[Any]) -> dict[str, Any]:
    now, trucks = int(board.clock["round"]), board.trucks.tolist()
    stock = {
        network.skus[k]: {
            "units": units,
            "units_by_age": _units_by_age(network, board, -1, k, lots, now) if network.shelf_lives[k] else [],
            "inbound": inbound,
        }
        for k, (units, inbound, lots, *_) in enumerate(shelves[-1])
    }
    return {"stock": stock, "free_trucks": sum(back <= now for back in trucks), "trucks_free_from": trucks}


def signals(network: Network, board: Board) -> tuple[list[Any], list[Any]]:
    offers, requests = [], []
    names = network.remembered("signal names", lambda: _signal_names(network))
    posted = (board.signals[field].ravel().tolist() for field in ("offer", "ask", "request"))
    for (site, sku, offer_id, request_id), offer, ask, request in zip(names, *posted, strict=False):
        if offer:
            offers.append(
                {"signal_id": offer_id, "warehouse_id": site, "sku": sku, "units": offer, "ask": ask}
            )
        if request:
            requests.append({"signal_id": request_id, "warehouse_id": site, "sku": sku, "units": request})
    return offers, requests


def _signal_names(names: Names) -> list[tuple[str, str, str, str]]:
    return [
        (site, good, f"{site}:offer:{good}", f"{site}:request:{good}")
        for site in names.warehouses
        for good in names.goods
    ]


def _coalitions(network: Network, board: Board) -> list[dict[str, Any]]:
    coalitions: dict[int, dict[str, Any]] = {}
    ids, last_rounds = board.sites["coalition"].tolist(), board.sites["coalition_last_round"].tolist()
    for name, coalition, last_round in zip(network.warehouses, ids, last_rounds, strict=True):
        if coalition != NOBODY:
            coalitions.setdefault(
                coalition, {"coalition_id": coalition, "members": [], "last_round": last_round}
            )
            coalitions[coalition]["members"].append(name)
    if isinstance(board, TalkBoard) and board.talk_rules["pools_on"]:
        for fields in coalitions.values():
            row = board.coalition_terms[network.site_index[fields["members"][0]]]
            fields |= {"terms": pools.terms_of(row)} | pools.founder_of(network, row)
    return list(coalitions.values())
