"""Pools in the array views. A warehouse's zeros leave its motions to its script."""

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY, Kind, Status
from supplymind.game.rules.state import Row
from supplymind.game.talks import proposing
from supplymind.game.talks.state import TalkBoard, TalkWorld
from supplymind.game.views.arrays.common import SWITCH, Vector, blank, one_of, put

# The first levers of the orchestrator's talks and of a warehouse's, which goes on with a guest for each site.
SPLIT, TAKES_ALL, CLOSED = range(3)
MOVE, ROUNDS, GUESTS = range(3, 6)


@rule
def _terms(row: Row, shown: bool, out: Vector, at: int) -> int:
    return put(
        out, at, (row["split"] * shown, 1.0 * (row["takes_all"] and shown), 1.0 * (row["closed"] and shown))
    )


@rule
def pool_features(board: TalkBoard, site: int, scale: float, out: Vector, at: int) -> int:
    pool_terms, motion = board.coalition_terms[site], board.motions[site]
    member, given, got = board.sites[site]["coalition"] != NOBODY, 0.0, 0.0
    for pooling in board.poolings[: board.talks["poolings"]]:
        worth = pooling["units"] * board.skus[pooling["sku"]]["book_price"] * scale
        given += worth * (pooling["source"] == site)
        got += worth * (pooling["target"] == site)
    at = put(out, at, (given, got, 1.0 * (member and pool_terms["founder"] == site)))
    at = _terms(motion, motion["rounds"] > 0, out, _terms(pool_terms, member, out, at))
    at = put(out, at, (motion["rounds"] / board.rules["longest_coalition"],))
    for other in range(board.rules["warehouses"]):
        at = put(out, at, (1.0 * (motion["rounds"] > 0 and board.guests[site, other]),))
    return at


@rule
def first_invitation(board: TalkBoard, site: int, out: Vector, at: int) -> int:
    """Of those that wait for the site's answer: its terms, and who else is invited."""
    end, note = blank(out, at, 4 + board.rules["warehouses"]), 0
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        note = index if entry["kind"] == Kind.COALITION else note
        if entry["kind"] == Kind.INVITATION and entry["status"] == Status.PENDING and entry["source"] == site:
            at = _terms(board.deal_terms[note], True, out, at)
            at = put(out, at, (1.0 * (board.deal_terms[note]["founder"] != NOBODY),))
            for row in range(note + 1, note + 1 + board.entries[note]["good"]):
                put(out, at + board.entries[row]["source"], (1.0,))
            break
    return end


@rule
def read_terms(levers: Vector, row: Row) -> None:
    value, usual = min(1.0, max(-1.0, float(levers[SPLIT]))), proposing.USUAL_SPLIT
    split = usual + value * (usual if value < 0 else 1 - usual)
    proposing.set_terms(row, split, levers[TAKES_ALL] > SWITCH, levers[CLOSED] > SWITCH)


@rule
def read_motion(world: TalkWorld, site: int, levers: Vector) -> None:
    if not (world.talk_rules["pools_on"] and abs(levers[MOVE]) > SWITCH):
        return
    motion, guests, invited = world.drafted_motions[site], world.drafted_guests[site], 0
    for other in range(world.rules["warehouses"]):
        guests[other] = other == site or levers[GUESTS + other] > 0
        invited += guests[other]
    read_terms(levers, motion)
    rounds = 1 + one_of(levers[ROUNDS], world.rules["longest_coalition"])
    motion["rounds"] = rounds if levers[MOVE] > 0 and invited > 1 else 0
