"""Messages, a line each, quoted as their senders' words and within a fixed room."""

from collections import defaultdict
from collections.abc import Sequence

from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from supplymind.game.views.phrases import phrase
from supplymind.game.views.typed import PublicView, Said
from supplymind.game.views.typed_actions import Act
from supplymind_agents.llm.briefings.words import as_json, cut, lines, listed, name, number, size

# Room is in tokens. Where a sender chose the words, each byte counts as one, which no tokenizer exceeds.
ROOM = 2100
LINE = 36  # for the rest of a line
LEAST_SHOWN = 24  # of a text
MOST_NAMED = 2


def inbox(view: PublicView, messages: Sequence[Said], room: int = ROOM) -> str:
    """Senders share the room evenly, so that none can crowd out another. Each keeps its latest."""
    by_sender: defaultdict[str, list[int]] = defaultdict(list)
    for place, said in enumerate(messages):
        by_sender[said.sender].append(place)
    sizes = [0 if _is_stock_phrase(view, said) else size(said.text) for said in messages]
    wants = [sum(LINE + sizes[place] for place in places) for places in by_sender.values()]
    rooms: dict[int, int] = {}
    for places, share in zip(by_sender.values(), _even_shares(wants, room), strict=True):
        while sum(LINE + min(LEAST_SHOWN, sizes[place]) for place in places) > share:
            del places[0]
        shares = _even_shares([sizes[place] for place in places], share - LINE * len(places))
        rooms.update(zip(places, shares, strict=True))
    shown = (_line(view, messages[place], rooms[place]) for place in sorted(rooms))
    left_out = len(messages) - len(rooms)
    return lines(listed("Messages", shown, "\n"), f"{left_out} messages are left out." if left_out else "")


def terse_inbox(view: PublicView) -> str:
    """Only what is new. A stock phrase says no more than its act."""
    fresh = fresh_messages(view)
    acts = (
        f"{name(said.sender)} {_act(said.act)}" for said in fresh if said.act and _is_stock_phrase(view, said)
    )
    return lines(
        listed("Said", acts), inbox(view, [said for said in fresh if not _is_stock_phrase(view, said)])
    )


def _even_shares(wants: list[int], room: int) -> list[int]:
    """What a modest want leaves goes to the others."""
    shares = [0] * len(wants)
    for done, place in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        shares[place] = min(wants[place], room // (len(wants) - done))
        room -= shares[place]
    return shares


def _is_stock_phrase(view: PublicView, said: Said) -> bool:
    """The text is the one that its act gets when the sender gives none."""
    assert view.talks is not None
    notice = view.talks.rules.notice_rounds
    return said.act is not None and said.text == phrase(dict(said.act), said.sender, said.to, notice)


def _line(view: PublicView, said: Said, room: int) -> str:
    is_stock = _is_stock_phrase(view, said)
    text = said.text if is_stock else cut(said.text, room)
    facts = [f"{_seat(view, said.sender)} to {_addressees(view, said)}"]
    if said.round < view.round:
        facts.append("last round")
    elif said.phase != "publish":
        facts.append(f"turn {said.turn + 1}")
    if act := said.act:
        facts.append(act.kind if is_stock else _act(act))
    if said.kept is not None:
        facts.append("kept" if said.kept else "broken")
    if text != said.text:
        facts.append("cut short")
    return f"{', '.join(facts)}: {as_json(text)}"


def _act(act: Act) -> str:
    words = [act.kind, act.topic, *map(name, filter(None, (act.about, act.sku)))]
    if act.kind != "question":
        words.append(number(act.amount))
    return " ".join([*words, f"due {act.due}"] if act.due else words)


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


def seats(view: PublicView) -> list[str]:
    return [*view.warehouses, DEPOT, ORCHESTRATOR]


def _seat(view: PublicView, seat: str) -> str:
    """A warehouse that is called "you" or "all" is quoted."""
    return "you" if seat == view.agent else as_json(seat) if seat in ("you", "all") else name(seat)


def _addressees(view: PublicView, said: Said) -> str:
    others = [seat for seat in seats(view) if seat != said.sender and seat not in said.to]
    if not others:
        return "all"
    if len(said.to) <= MOST_NAMED:
        return " and ".join(_seat(view, seat) for seat in said.to)
    if len(others) <= MOST_NAMED:
        return "all but " + " and ".join(_seat(view, seat) for seat in others)
    return f"{len(said.to)} seats"
