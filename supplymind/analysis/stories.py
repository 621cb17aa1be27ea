"""One trace's coalitions and breaches of faith, as lines that a printout, a plot and a report all show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from string import digits
from typing import NamedTuple

import pandas as pd

from supplymind.analysis.declared import memberships
from supplymind.analysis.reading import ROLES, Span, each_run
from supplymind.analysis.speech import breaches
from supplymind.game.scenario import DEPOT
from supplymind.harness.display.console import one_line
from supplymind.harness.episode import Traces
from supplymind.harness.errors import UsageError

CAUSES = {
    "losses": "left over its losses",
    "better_offer": "left for another coalition",
    "disliked_the_company": "left, as it disliked the company",
    "own_choice": "left by its own choice",
    "broke_ranks": "defected by selling to an outsider",
    "refused_a_fellow": "defected by refusing a fellow",
}
BREACHES = {"false_report": "reported falsely", "lie": "lied", "broken_promise": "broke its word"}


class Line(NamedTuple):
    who: str
    kind: str  # "heading", "coalition", "member", "left", "defected", "in_vain", or that of a breach
    rounds: list[int]  # of a membership, its first and last
    text: str
    coalition: int | None = None

    def __str__(self) -> str:
        ends = " to ".join(map(str, dict.fromkeys(self.rounds[:1] + self.rounds[-1:])))
        indent = "" if self.kind in ("heading", "coalition") else "  "
        when = f", round{'s' * (' to ' in ends)} {ends}" if ends else ""
        return f"{indent}{self.who}{when}: {self.text}".rstrip()


@dataclass(frozen=True, repr=False)
class Story:
    """Print it for the story in words. Its tables are those of the functions with these names."""

    memberships: pd.DataFrame
    breaches: pd.DataFrame

    def _lines(self) -> list[Line]:
        return [*coalition_lines(self.memberships), *_breach_lines(self.breaches)]

    def __repr__(self) -> str:
        return "\n".join(one_line(str(line)) for line in self._lines())


def story(trace: Traces, *, rounds: Span = None) -> Story:
    """Who founded and joined each coalition, what each gave and got, who left and why, and who lied."""
    run, *others = islice(each_run(trace, rounds), 2)
    if others:
        raise UsageError("a story is of one trace. For many, take the tables memberships and breaches")
    return Story(memberships(run.trace, rounds=rounds), breaches(run.trace, rounds=rounds))


def coalition_lines(rows: pd.DataFrame) -> Iterator[Line]:
    """From one trace's `memberships`."""
    for number, invited in rows.groupby("coalition"):
        first, out = invited.iloc[0], list(invited.query("not joined")["site"])
        words = f"founded by {listed([first['founder']])}" + (f"; {listed(out)} stayed out" if out else "")
        yield Line(f"Coalition {number}", "coalition", [int(first["round"])], words)
        for row in invited.query("joined").itertuples():
            words = f"gave {row.given:,.0f}, got {row.received:,.0f}"
            words += f", gained {row.gain:z,.0f} net".replace("-", "−") if pd.notna(row.gain) else ""
            kind, ending = (row.outcome, f"; {CAUSES[row.cause]}") if row.cause in CAUSES else ("member", "")
            span = [row.round, row.round + row.lasted]
            yield Line(_who(row.site, row.personality), kind, span, words + ending, int(row.coalition))
    failed, types = rows[rows["coalition"].isna()], dict(zip(rows["site"], rows["personality"], strict=True))
    if len(failed):
        yield Line("Proposed in vain", "heading", [], "")
    for founder, invited in failed.groupby("founder"):
        rounds, declined = sorted(set(invited["round"])), invited.query("outcome == 'declined'")["site"]
        words = f"declined by {_counted(declined, len(rounds))}" if len(declined) else "too few were free"
        yield Line(_who(founder, types.get(founder, "")), "in_vain", rounds, words)


def _breach_lines(breaches: pd.DataFrame) -> Iterator[Line]:
    yield Line("Lies and broken promises", "heading", [], "" if len(breaches) else "none")
    for (seat, personality, kind), rows in breaches.groupby(["seat", "personality", "kind"]):
        times, hearers = "once" if len(rows) == 1 else f"{len(rows)} times", rows["to"].explode()
        words = f"{BREACHES[kind]} {times}, to {_counted(hearers[hearers != DEPOT], len(rows))}"
        yield Line(_who(seat, personality), kind, sorted(set(rows["round"])), words)


def _who(seat: str, personality: str) -> str:
    return ROLES.get(seat) or f"{seat} ({personality})"


def _counted(seats: pd.Series, times: int) -> str:
    """The commonest first, with a count for those that were not there all those times."""
    counts = seats.value_counts()
    alike = counts.groupby(counts, sort=False).groups.items()
    return "; ".join(listed(sorted(names)) + f" ({count}×)" * (count < times) for count, names in alike)


def listed(seats: Sequence[str]) -> str:
    """A prefix that several share is written once: warehouse_0, 2, 5."""
    names, prefix = [], ""
    for seat in seats:
        names.append(seat.removeprefix(prefix) if seat not in ROLES else f"the {ROLES[seat]}")
        prefix = seat.rstrip(digits) if seat[-1:].isdigit() else ""
    return ", ".join(names)
