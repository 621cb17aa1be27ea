"""From the talks in the orchestrator's typed observation back to its board."""

from typing import Any

from supplymind.game.names import Names
from supplymind.game.network import fill
from supplymind.game.rules.codes import NOBODY, Kind, Phase
from supplymind.game.talks.proposing import set_terms
from supplymind.game.talks.state import PAGES, TalkBoard, Verdict
from supplymind.game.views.messaging import as_row
from supplymind.game.views.typed import Observation
from supplymind.game.views.typed_talks import Talks, Terms


def show_talks(names: Names, board: TalkBoard, observation: Observation) -> None:
    """Onto a board that shows the rest of the observation."""
    talks, sites = observation.talks, names.site_index
    assert talks is not None
    fill(board.talk_rules, dict(talks.rules))
    board.talks["turn"], board.talks["turns_taken"] = talks.turn, talks.last_rounds_turns
    board.standings[:] = [
        (word.kept, word.broken, name in talks.walked_out) for name, word in talks.word.items()
    ]
    board.talks["debts"], board.talks["poolings"] = len(talks.promises), len(talks.poolings)
    for row, debt in zip(board.debts, talks.promises, strict=False):
        fill(row, dict(debt), creditor=sites[debt.creditor], verdict=Verdict[debt.status.upper()])
    for index, moved in enumerate(talks.poolings):
        places = sites[moved.source], sites[moved.target], names.sku_index[moved.sku]
        board.poolings[index] = moved.units, moved.price, *places, moved.coalition_id
    for coalition in observation.coalitions:
        for member in coalition.members:
            _show_terms(names, board.coalition_terms[sites[member]], coalition)
    for motion in talks.motions:
        row = board.motions[sites[motion.founder]]
        row["rounds"], board.guests[sites[motion.founder]] = (
            motion.rounds,
            [name in motion.members for name in sites],
        )
        _set_terms(row, motion.terms)
    _show_entries(names, board, observation)
    _show_messages(names, board, talks)


def _set_terms(row: Any, terms: Terms) -> None:
    set_terms(row, terms.split, terms.rule == "all", terms.closed)


def _show_terms(names: Names, row: Any, shown: Any) -> None:
    row["founder"] = names.site_index.get(shown.founder, NOBODY)
    _set_terms(row, shown.terms or Terms())


def _show_entries(names: Names, board: TalkBoard, observation: Observation) -> None:
    board.clock["agreed"] = board.clock["entries"] * (board.talks["turn"] > 0)
    for row, terms, entry in zip(board.entries, board.deal_terms, observation.feedback.answers, strict=False):
        promise = entry.promise if entry.status != "illegal" else None
        terms["payment"], terms["help"], terms["due"] = dict(promise).values() if promise else (0.0, 0.0, 0)
        terms["turn"] = entry.turn
        _show_terms(names, terms, entry)
        if row["kind"] in (Kind.PROCUREMENT, Kind.DEFERRAL, Kind.REPAYMENT):
            row["source"] = row["target"]


def _show_messages(names: Names, board: TalkBoard, talks: Talks) -> None:
    for said in talks.messages:
        page, sender = said.round % PAGES, names.seats.index(said.sender)
        board.heard[page, board.heard_counts[page]] = as_row(names, sender, said)
        row = board.heard[page, board.heard_counts[page]]
        row["sender"], row["turn"], row["phase"] = sender, said.turn, Phase[said.phase.upper()]
        row["verdict"] = Verdict.OPEN if said.kept is None else Verdict.KEPT if said.kept else Verdict.BROKEN
        board.heard_counts[page] += 1
