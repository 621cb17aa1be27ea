"""Messages, promises and pools as lines of text. Another's words are always quoted."""

from supplymind.game.views.typed import Entry
from supplymind.game.views.typed_talks import Debt, Promise, Said, Talks, Terms
from supplymind.harness.display.console import one_line


def _promised(promise: Promise | Debt) -> str:
    parts = [f"{promise.payment:.6g}"] * bool(promise.payment) + [f"goods worth {promise.help:.6g}"] * bool(
        promise.help
    )
    return f"{' and '.join(parts)} by round {promise.due}"


def _terms(terms: Terms) -> str:
    return f"pooling {terms.rule} stock, {terms.split:.0%} to the giver" + ", closed" * terms.closed


def with_riders(entry: Entry, asked: str) -> str:
    if entry.promise:
        asked += f" and a promise of {_promised(entry.promise)}"
    if entry.kind == "coalition":
        asked = (
            f"{entry.founder} " * bool(entry.founder)
            + asked
            + (f", {_terms(entry.terms)}" if entry.terms else "")
        )
    return f"turn {entry.turn + 1}: {asked}" if entry.turn and entry.kind != "invitation" else asked


def outcome(talks: Talks) -> list[str]:
    lines = [f"{each.source} pooled {each.units} {each.sku} to {each.target}" for each in talks.poolings]
    settled = (debt for debt in talks.promises if debt.status != "open")
    return lines + [f"promise {debt.promise_id} to {debt.creditor} was {debt.status}" for debt in settled]


def standing(talks: Talks) -> list[str]:
    lines = [
        f"promise {debt.promise_id} to {debt.creditor}: {_promised(debt)}; "
        f"{debt.repaid + debt.delivered:.2f} so far"
        for debt in talks.promises
        if debt.status == "open"
    ]
    lines += [
        f"{motion.founder} proposes a coalition of {', '.join(motion.members)}, {_terms(motion.terms)}"
        for motion in talks.motions
    ]
    return lines + list(map(quoted, talks.messages))


def quoted(said: Said) -> str:
    to = ", ".join(said.to) if len(said.to) < 3 else f"{len(said.to)} seats"
    return one_line(f"{said.sender} to {to}: {said.text!r}")
