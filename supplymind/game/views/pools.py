"""Coalitions that pool their stock, in typed actions and observations."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

from supplymind.game.names import Names
from supplymind.game.network import fill
from supplymind.game.rules.codes import NOBODY, Membership
from supplymind.game.rules.state import Board
from supplymind.game.talks.proposing import has_pools, set_terms
from supplymind.game.talks.state import TalkBoard, TalkWorld
from supplymind.game.views import typed
from supplymind.game.views.typed_actions import CoalitionNote, Terms
from supplymind.harness.errors import ActionError, unknown


def fault_of_terms(board: Board, terms: Terms) -> str | None:
    if not has_pools(board):
        return "pools are switched off in the scenario, so a coalition has no terms"
    return None if 0 <= terms.split <= 1 else "a split is from 0 to 1"


def fields_of(terms: Terms) -> dict[str, Any]:
    return {"split": terms.split, "takes_all": terms.rule == "all", "closed": terms.closed}


def motion_changes(names: Names, world: TalkWorld, site: int, note: CoalitionNote) -> Iterator[Any]:
    terms, longest = note.terms or Terms(), world.rules["longest_coalition"]
    fault = fault_of_terms(world, terms)
    if wrong := [name for name in note.members if name not in names.site_index]:
        fault = fault or unknown("warehouse", wrong[0], names.warehouses)
    guests = [name in note.members or index == site for index, name in enumerate(names.warehouses)]
    if sum(guests) < 2:
        fault = fault or "a coalition needs another member"
    if not 1 <= note.rounds <= longest:
        fault = fault or f"a coalition lasts from 1 to {longest} rounds"
    if fault:
        raise ActionError(f"malformed action: coalition_notes[0]: {fault}")
    yield world.drafted_guests, site, guests
    for field, value in (fields_of(terms) | {"rounds": note.rounds}).items():
        yield world.drafted_motions[site], field, value


def terms_of(row: Any) -> dict[str, Any]:
    return {
        "rule": "all" if row["takes_all"] else "spare",
        "split": float(row["split"]),
        "closed": bool(row["closed"]),
    }


def founder_of(names: Names, row: Any) -> dict[str, Any]:
    return {} if row["founder"] == NOBODY else {"founder": names.warehouses[row["founder"]]}


def motions(names: Names, board: TalkBoard) -> list[dict[str, Any]]:
    return [
        {
            "founder": name,
            "members": list(compress(names.warehouses, guests)),
            "rounds": int(motion["rounds"]),
            "terms": terms_of(motion),
        }
        for name, motion, guests in zip(names.warehouses, board.motions, board.guests, strict=True)
        if motion["rounds"]
    ]


def poolings(names: Names, board: TalkBoard) -> list[dict[str, Any]]:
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


def former_memberships(names: Names, board: TalkBoard) -> list[dict[str, Any]]:
    """Those that ended in the round in which the site joined another coalition."""
    return [
        {"warehouse_id": name, "coalition_id": former, "change": Membership(ended).name.lower()}
        for name, (former, ended) in zip(
            names.warehouses, board.coalition_terms[["former", "former_ended"]].tolist(), strict=True
        )
        if ended
    ]


def show_pools(names: Names, board: TalkBoard, talks: typed.Talks, coalitions: list[typed.Coalition]) -> None:
    sites = names.site_index
    board.talks["poolings"] = len(talks.poolings)
    for index, moved in enumerate(talks.poolings):
        places = sites[moved.source], sites[moved.target], names.sku_index[moved.sku]
        board.poolings[index] = moved.units, moved.price, *places, moved.coalition_id
    for coalition in coalitions:
        for member in coalition.members:
            show_terms(names, board.coalition_terms[sites[member]], coalition)
    for motion in talks.motions:
        board.guests[sites[motion.founder]] = [name in motion.members for name in sites]
        fill(board.motions[sites[motion.founder]], fields_of(motion.terms), rounds=motion.rounds)


def show_terms(names: Names, row: Any, shown: typed.Coalition | typed.Entry) -> None:
    row["founder"] = names.site_index.get(shown.founder or "", NOBODY)
    set_terms(row, **fields_of(shown.terms or Terms()))
