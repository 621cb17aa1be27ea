"""The orchestrator's view as text."""

from collections.abc import Iterable

from supplymind.game.scenario import DEPOT
from supplymind.game.views.kinds import UNKNOWN_MATCH, counted, describe, promise_words, terms_words
from supplymind.game.views.typed import Entry, Event, Observation, Said, Talks
from supplymind.harness.display.console import one_line


def _entry_line(entry: Entry) -> str:
    asked = describe(entry)
    if entry.kind == "invitation":
        asked = f"  {asked}"
    elif entry.turn and asked != UNKNOWN_MATCH:
        asked = f"turn {entry.turn + 1}: {asked}"
    if entry.status == "accepted" and entry.kind in ("offer_match", "deferral", "repayment"):
        return one_line(asked)
    if entry.explanation is None or entry.reason == "declined":
        return one_line(f"{asked}: {entry.reason or entry.status}")
    counter = f"; it would take {entry.counter_price:.2f}" if entry.counter_price else ""
    verdict = "ILLEGAL" if entry.status == "illegal" else "refused"
    return one_line(f"{asked}: {verdict}, {entry.explanation}{counter}")


def narrate(observation: Observation, messages: Iterable[Said] = ()) -> list[str]:
    """The last step: entries and their answers among those messages, coalition news, and what was lost."""
    feedback = observation.feedback
    story = [((said.turn, said.phase == "respond"), _quoted(said)) for said in messages]
    story += [
        ((entry.turn or 0, False), _entry_line(entry))
        for entry in feedback.answers
        if (entry.kind, entry.status) != ("invitation", "illegal")
    ]
    lines = [line for _, line in sorted(story, key=lambda event: event[0])]
    if observation.talks:
        if observation.talks.turn:
            return lines
        lines += _outcome(observation.talks)
    last = (event for event in observation.events if event.round == observation.round - 1)
    lines += map(_event_line, last)
    for news in feedback.membership_changes:
        if news.change != "joined":
            lines.append(f"{news.warehouse_id} is out of coalition {news.coalition_id}: {news.change}")
    shelves = [
        (site, sku, shelf)
        for site, view in observation.warehouses.items()
        for sku, shelf in view.stock.items()
    ]
    served, lost = sum(shelf.served for *_, shelf in shelves), sum(shelf.lost for *_, shelf in shelves)
    losses = _by_site(
        "lost", ((site, counted(shelf.lost, sku)) for site, sku, shelf in shelves if shelf.lost)
    )
    return [*lines, f"served {counted(served, 'units')}, lost {lost or 'none'}", *(f"  {x}" for x in losses)]


def _event_line(event: Event) -> str:
    return one_line(f"{event.mechanism}: {event.text}")


def _by_site(verb: str, items: Iterable[tuple[str, str]]) -> list[str]:
    grouped: dict[str, list[str]] = {}
    for site, item in items:
        grouped.setdefault(site, []).append(item)
    return [f"{site} {verb} {', '.join(listed)}" for site, listed in grouped.items()]


def as_text(observation: Observation) -> str:
    budget = "unlimited" if observation.budget is None else f"{observation.budget:.2f}"
    rows = [["stock/reported waiting", *observation.rules.skus, "drivers", ""]]
    for name, site in observation.warehouses.items():
        news = ["supplier down"] if site.supplier_down else []
        if site.coalition_id is not None:
            news.append(f"coalition {site.coalition_id}")
        stock = (f"{shelf.units}/{shelf.reported_waiting}" for shelf in site.stock.values())
        rows.append([name, *stock, f"{site.free_drivers} of {site.own_drivers}", ", ".join(news)])
    depot = observation.depot
    rows.append(
        [DEPOT, *(str(s.units) for s in depot.stock.values()), "", f"free trucks: {depot.free_trucks}"]
    )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    offers = ((o.warehouse_id, f"{counted(o.units, o.sku)} at {o.ask:.2f}") for o in observation.offers)
    lines = [
        f"{headline(observation)}, budget {budget}",
        *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
        *_by_site("offers", offers),
        *_by_site("requests", ((r.warehouse_id, counted(r.units, r.sku)) for r in observation.requests)),
    ]
    lines += (_event_line(event) for event in observation.events if event.round == observation.round)
    turn = observation.talks.turn if observation.talks else 0
    if observation.talks:
        lines += _standing(observation.talks)
    if observation.round > 0 or turn:
        lines += [
            "This round so far:" if turn else "Last round:",
            *(f"  {line}" for line in narrate(observation)),
        ]
    return "\n".join(lines)


def headline(observation: Observation) -> str:
    when = (
        "over"
        if observation.phase == "over"
        else f"round {observation.round + 1} of {observation.total_rounds}"
    )
    return f"{one_line(observation.task_id)}: {when}, welfare {observation.feedback.total_reward:,.1f}"


def _outcome(talks: Talks) -> list[str]:
    lines = [f"{each.source} pooled {each.units} {each.sku} to {each.target}" for each in talks.poolings]
    settled = (debt for debt in talks.promises if debt.status != "open")
    return lines + [f"promise {debt.promise_id} to {debt.creditor} was {debt.status}" for debt in settled]


def _standing(talks: Talks) -> list[str]:
    lines = [
        f"promise {debt.promise_id} to {debt.creditor}: {promise_words(debt)}; "
        f"{debt.repaid + debt.delivered:.2f} so far"
        for debt in talks.promises
        if debt.status == "open"
    ]
    lines += [
        f"{motion.founder} proposes a coalition of {', '.join(motion.members)}, {terms_words(motion.terms)}"
        for motion in talks.motions
    ]
    return lines + list(map(_quoted, talks.messages))


def _quoted(said: Said) -> str:
    to = ", ".join(said.to) if len(said.to) < 3 else f"{len(said.to)} seats"
    return one_line(f"{said.sender} to {to}: {said.text!r}")
