"""What stands in the talks, as compact text."""

from collections.abc import Iterable

from supplymind.game.views.typed import Debt, Entry, Insight, PublicView, Said
from supplymind_agents.llm.briefings import board
from supplymind_agents.llm.briefings.inbox import inbox
from supplymind_agents.llm.briefings.words import lines, listed, name, number

ROOM_IN_HISTORY = 600


def turn_of(view: PublicView) -> int:
    return view.talks.turn if view.talks else 0


def standing(view: PublicView, agreed: Iterable[Entry] = ()) -> str:
    """`agreed` are the entries of this round's earlier turns."""
    if (talks := view.talks) is None:
        return ""
    pooled = (
        f"{each.units} {name(each.sku)} {name(each.source)} to {name(each.target)}" for each in talks.poolings
    )
    motions = (
        f"by {name(each.founder)}, of {board.members(view, each.members)} for {each.rounds} rounds"
        f" {board.terms(each.terms)}"
        for each in talks.motions
    )
    word = (
        f"{name(site)} {number(each.kept, 1)}/{number(each.broken, 1)}"
        for site, each in talks.word.items()
        if each.kept or each.broken
    )
    undelivered = (each.explanation for each in talks.undelivered)
    return lines(
        listed("Pooled last round", pooled) * (talks.turn == 0),
        listed("Coalitions proposed, to be answered in the last turn", motions),
        listed("The orchestrator's word (kept/broken)", word, ", "),
        *_debts(talks.promises, agreed),
        listed("Out of patience", map(name, talks.walked_out), ", "),
        insight(talks.insight) if talks.insight else "",
        listed("Messages of yours were not delivered", undelivered),
        inbox(view, talks.messages),
    )


def _debts(debts: list[Debt], agreed: Iterable[Entry]) -> list[str]:
    unpaid = {debt.promise_id: debt.payment - debt.repaid for debt in debts}
    for entry in agreed:
        if (entry.kind, entry.status) == ("repayment", "accepted"):
            unpaid[entry.units] -= entry.compensation
    owed = (
        f"{debt.promise_id} {name(debt.creditor)} {number(unpaid[debt.promise_id])}"
        f" {number(debt.help - debt.delivered)} {debt.due}"
        for debt in debts
        if debt.status == "open"
    )
    settled = (f"{debt.promise_id} {debt.status}" for debt in debts if debt.status != "open")
    return [
        listed("Still owed (promise_id creditor payment help due)", owed, "\n"),
        listed("Promises settled", settled, ", "),
    ]


def insight(known: Insight) -> str:
    tips = (f"{name(site)} {number(tip.price)} {number(tip.honesty)}" for site, tip in known.tips.items())
    return lines(
        listed("Your coming demand", (f"{name(sku)} {units}" for sku, units in known.demand.items()), ", "),
        f"Your supplier will be down in {known.outage_in} rounds." * bool(known.outage_in),
        listed("What your drivers heard (warehouse price honesty)", tips),
        f"Your gain from your coalition so far: {number(known.pool_gain)}." * bool(known.pool_gain),
    )


def fresh_messages(view: PublicView) -> list[Said]:
    """Those that others have sent since the seat last acted."""
    if view.talks is None:
        return []
    now = view.round, view.talks.turn

    def is_fresh(said: Said) -> bool:
        if said.phase == "respond":  # every seat sees an answer one step later
            return now[1] == 0 if said.round < view.round else said.turn == now[1] - 1
        return (said.round, said.turn) == now

    return [said for said in view.talks.messages if said.sender != view.agent and is_fresh(said)]


def recap(view: PublicView, *kept: str) -> str:
    """An earlier step as a conversation keeps it: the present one has the board."""
    return lines(board.clock(view), *kept, inbox(view, fresh_messages(view), ROOM_IN_HISTORY))
