"""What each seat sees of the talks. The orchestrator's part is built from the board alone."""

from typing import Any

from supplymind.game.names import Names
from supplymind.game.rules.codes import NOBODY, Membership, Phase
from supplymind.game.rules.facts import free_trucks
from supplymind.game.talks import messages, promises
from supplymind.game.talks.proposing import is_recent
from supplymind.game.talks.state import MANNERS, PAGES, TalkBoard, TalkWorld, Verdict
from supplymind.game.views.messaging import Transcript, as_said, moment_of
from supplymind.game.views.typed_talks import Debt

Json = dict[str, Any]


def talks_of_orchestrator(names: Names, board: TalkBoard, transcript: Transcript) -> Json:
    said = _recent(names, board, transcript, board.heard, board.heard_counts, len(names.holders))
    own = {"promises": debts(names, board), "unspent": _unspent(board), "insight": None}
    return _public(names, board) | {"messages": said, "undelivered": []} | own


def talks_of_partner(names: Names, world: TalkWorld, transcript: Transcript, holder: int) -> Json:
    return _public(names, world) | {
        "messages": _recent(names, world, transcript, world.log, world.log_counts, holder),
        "undelivered": transcript.undelivered(holder, moment_of(world, holder)),
        "promises": [debt for debt in debts(names, world) if debt["creditor"] == names.holders[holder]],
        "unspent": None,
        "insight": _insight(names, world, holder) if holder < len(names.warehouses) else None,
    }


def _public(names: Names, board: TalkBoard) -> Json:
    return {
        "rules": dict(zip(board.talk_rules.dtype.names, board.talk_rules.item(), strict=True)),
        "turn": int(board.talks["turn"]),
        "last_rounds_turns": int(board.talks["turns_taken"]),
        "word": word(names, board),
        "walked_out": [
            name for name, out in zip(names.warehouses, board.standings["walked_out"], strict=True) if out
        ],
        "motions": motions(names, board),
        "poolings": poolings(names, board),
    }


def _recent(
    names: Names, board: TalkBoard, transcript: Transcript, log: Any, counts: Any, seat: int
) -> list[Json]:
    now, said = int(board.clock["round"]), []
    for then in (now - 1, now):
        for message in log[then % PAGES, : counts[then % PAGES]]:
            its_own = message["sender"] == seat or message["to"] >> seat & 1
            if its_own and (then == now or is_recent(board, message)):
                said.append(as_said(names, board, transcript, then, message.item()))
    return said


def word(names: Names, board: TalkBoard) -> Json:
    rows = zip(names.warehouses, board.standings.tolist(), strict=True)
    return {name: {"kept": kept, "broken": broken} for name, (kept, broken, _) in rows}


def debts(names: Names, board: TalkBoard) -> list[Json]:
    described = []
    for debt in board.debts[: board.talks["debts"]].tolist():
        fields = dict(zip(board.debts.dtype.names, debt, strict=True))
        fields |= {"creditor": names.warehouses[fields["creditor"]], "status": Verdict(debt[-1]).name.lower()}
        described.append({name: fields[name] for name in Debt.model_fields})
    return described


def terms_of(row: Any) -> Json:
    return {
        "rule": "all" if row["takes_all"] else "spare",
        "split": float(row["split"]),
        "closed": bool(row["closed"]),
    }


def founder_of(names: Names, row: Any) -> Json:
    return {} if row["founder"] == NOBODY else {"founder": names.warehouses[row["founder"]]}


def invited_by(names: Names, guests: Any) -> list[str]:
    return [name for name, invited in zip(names.warehouses, guests, strict=True) if invited]


def motions(names: Names, board: TalkBoard) -> list[Json]:
    return [
        {
            "founder": name,
            "members": invited_by(names, guests),
            "rounds": int(motion["rounds"]),
            "terms": terms_of(motion),
        }
        for name, motion, guests in zip(names.warehouses, board.motions, board.guests, strict=True)
        if motion["rounds"]
    ]


def poolings(names: Names, board: TalkBoard) -> list[Json]:
    return [
        {
            "coalition_id": coalition,
            "source": names.warehouses[source],
            "target": names.warehouses[target],
            "sku": names.skus[sku],
            "units": units,
            "price": price,
        }
        for units, price, source, target, sku, coalition in board.poolings[: board.talks["poolings"]].tolist()
    ]


def _unspent(board: TalkBoard) -> Json:
    rules = board.rules
    left = dict(zip(board.unreserved.dtype.names, board.unreserved.item(), strict=True))
    if board.talks["turn"] == 0 and board.clock["phase"] != Phase.RESPOND:
        caps = (
            rules["deals_per_round"],
            rules["transfer_capacity"],
            free_trucks(board),
            rules["procurement_cap"],
        )
        left = dict(zip(left, [float(board.clock["budget"]), *map(int, caps)], strict=True))
    return left | {"budget": max(0.0, left["budget"]) if rules["budget_on"] else None}


def manner_of(world: TalkWorld, site: int) -> dict[str, float]:
    return dict(zip(MANNERS, world.manners[site].item(), strict=True))


def _insight(names: Names, world: TalkWorld, site: int) -> Json:
    opinions = zip(names.warehouses, world.opinions[site].tolist(), strict=True)
    return {
        "manner": manner_of(world, site),
        "credit": float(promises.credit(world, site)),
        "pool_gain": float(world.negotiations[site]["pool_gain"])
        * (int(world.sites[site]["coalition"]) != NOBODY),
        "demand": {sku: int(messages.coming_demand(world, site, k)) for k, sku in enumerate(names.skus)},
        "outage_in": int(messages.outage_in(world, site)) or None,
        "tips": {
            name: {"price": price, "honesty": honesty}
            for name, (_, price, honesty, known) in opinions
            if known
        },
    }


def add_riders(names: Names, board: TalkBoard, entries: list[Json], first: int) -> None:
    """An invitation shows its coalition's terms. What an illegal entry asked for is already there."""
    shared: Json = {}
    for entry, terms in zip(entries, board.deal_terms[first:], strict=False):
        entry["turn"] = int(terms["turn"])
        if terms["payment"] or terms["help"]:
            entry["promise"] = {
                "payment": float(terms["payment"]),
                "help": float(terms["help"]),
                "due": int(terms["due"]),
            }
        if entry["kind"] == "coalition":
            asked = entry.get("terms") or (terms_of(terms) if board.talk_rules["pools_on"] else None)
            shared = ({"terms": asked} if asked else {}) | founder_of(names, terms)
        if entry["kind"] in ("coalition", "invitation"):
            entry |= shared


def add_charters(names: Names, board: TalkBoard, coalitions: list[Json]) -> None:
    for coalition in coalitions * bool(board.talk_rules["pools_on"]):
        pool_terms = board.coalition_terms[names.site_index[coalition["members"][0]]]
        coalition |= {"terms": terms_of(pool_terms)} | founder_of(names, pool_terms)


def former_memberships(names: Names, board: TalkBoard) -> list[Json]:
    """Those that ended in the round in which the site joined another coalition."""
    return [
        {"warehouse_id": name, "coalition_id": former, "change": Membership(ended).name.lower()}
        for name, (former, ended) in zip(
            names.warehouses, board.coalition_terms[["former", "former_ended"]].tolist(), strict=True
        )
        if ended
    ]
