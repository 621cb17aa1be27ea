"""Walks over traces, one at a time, and gathers a table of each."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Protocol

import pandas as pd

from supplymind.analysis.text_table import TextTable
from supplymind.game.conduct import Conduct
from supplymind.game.scenario import DEPOT, DRIVERS, ORCHESTRATOR
from supplymind.game.tasks import ENVIRONMENT_NAME
from supplymind.harness.core.policies import marked, short_label
from supplymind.harness.episode import Trace, Traces, each_trace
from supplymind.harness.errors import UsageError, brief
from supplymind.harness.traces.lines import Json, TraceError
from supplymind.harness.traces.replay import after_each_round

Span = range | None  # of rounds; None is all of them

LABELS = ["trace", "task", "seed", "policy", "privileged"]
ROLES = {ORCHESTRATOR: "orchestrator", DEPOT: "depot"}
# A column has one type in every table, also in an empty one. The others hold text or tuples.
_COLUMNS = {
    "int64": """round turn units stock waiting expiring expected reported_waiting reported_expiring
        reported_expected served lost lasted planned due deals drivers pooled inside across clues size""",
    "Int64": "coalition promise_id settled",
    "float64": """worth compensation price counter_price reservation_price promised taken_for ask utility
        trust givers_gain receivers_gain gain split amount truth fulfilled believed word_kept lies
        false_statements belief_error declared_share modularity null_mean null_limit p_value strength weakest
        allied_share given returned received paid earned
        gain_alone share utility_alone utility_together""",
    "bool": "unasked joined private for_a_deal significant",
    "boolean": "true closed",
}
_TYPES = {name: kind for kind, names in _COLUMNS.items() for name in names.split()}


class Run:
    """One trace, and the rounds of it that were asked for."""

    def __init__(self, trace: Trace, span: Span = None, number: int = 0) -> None:
        self.trace, self.span = trace, range(len(trace.rounds)) if span is None else span
        self.rounds = [line for line in trace.rounds if line["round"] in self.span]
        labels = number, trace.header["task"], trace.seed, trace.policy or "unnamed", trace.privileged
        self.labels = dict(zip(LABELS, labels, strict=True))

    @cached_property
    def personalities(self) -> dict[str, str]:
        """By site, in the scenario's order. A site that its script did not play goes by its player."""
        drawn, labels = self.trace.header["hidden"]["personalities"], self.trace.players
        players = {seat: short_label(label, labels.values()) for seat, label in labels.items()}
        return {site: players.get(site, personality) for site, personality in drawn.items()}

    @cached_property
    def sites(self) -> pd.DataFrame:
        """To assign figures by site to."""
        return pd.DataFrame(self.personalities.items(), list(self.personalities), ["site", "personality"])

    @cached_property
    def judge(self) -> Conduct:
        """Only a replay knows what each seat knew."""
        *_, game = after_each_round(self.trace)
        return game.judge

    def personality(self, seat: str) -> str:
        return self.personalities.get(seat) or ROLES[seat]

    def book_price(self, sku: str) -> float:
        setting = self.trace.header["public"]
        return setting["driver_book_price"] if sku == DRIVERS else setting["book_prices"][sku]

    def labelled(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(**self.labels)[[*LABELS, *rows]]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Loading checks a line's outline only, so damage deeper in it is met here."""
        try:
            yield
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            raise TraceError(
                f"{self.trace.path or 'a trace'} is damaged ({error!r}); `supplymind replay` names the place"
            ) from error


def each_run(traces: Traces, rounds: Span, any_environment: bool = False) -> Iterator[Run]:
    if not isinstance(rounds, range | None):
        raise UsageError(f"rounds must be a range, such as range(10, 20), not {brief(rounds)}")
    number = -1
    for number, trace in enumerate(each_trace(traces)):
        environment = trace.header["environment"]
        if environment != ENVIRONMENT_NAME and not any_environment:
            raise UsageError(f"{trace.path or trace} is of {environment}; this needs SupplyMind's traces")
        yield Run(trace, rounds, number)
    if number < 0:
        raise UsageError("there are no traces to analyse")


def frame(rows: Iterable[Any], columns: str) -> pd.DataFrame:
    """From tuples, or from dicts, which may hold more or less than the columns."""
    found = pd.DataFrame(list(rows), columns=columns.split())
    for name, kind in found.dtypes.items():
        if kind != _TYPES.get(name, kind):
            found[name] = found[name].astype(_TYPES[name])
    return found


def stack(parts: list[pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True).infer_objects()
    return TextTable(rows) if {"note", "text"} & set(rows) else rows


def gather(
    traces: Traces, rounds: Span, table_of: Callable[[Run], pd.DataFrame], any_environment: bool = False
) -> pd.DataFrame:
    parts = []
    for run in each_run(traces, rounds, any_environment):
        with run.reading():
            parts.append(run.labelled(table_of(run)))
    return stack(parts)


class Table(Protocol):
    of: Callable[[Run], pd.DataFrame]  # one run's, without the labels

    def __call__(self, traces: Traces, *, rounds: Span = None) -> pd.DataFrame: ...


def table(table_of: Callable[[Run], pd.DataFrame]) -> Table:
    """Makes the public function, of any number of traces, from that of one run."""

    def public(traces: Traces, *, rounds: Span = None) -> pd.DataFrame:
        return gather(traces, rounds, table_of)

    vars(public)["of"] = table_of
    return named_after(table_of, public)


def named_after(original: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """Unlike `functools.wraps`, this leaves the function its own signature."""
    for name in "__module__", "__name__", "__qualname__", "__doc__":
        setattr(function, name, getattr(original, name))
    return function


def naming_policies(rows: pd.DataFrame, others: Iterable[str] = ()) -> pd.DataFrame:
    """With the policies' names as they are shown: short, and with the column `privileged` folded in."""
    if "policy" not in rows or "privileged" not in rows:
        return rows
    labels = {*rows["policy"], *others}
    short = {label: short_label(label, labels) for label in labels}
    names = list(map(marked, rows["policy"].map(short), rows["privileged"]))
    return rows.assign(policy=names).drop(columns="privileged")


def coalition_of(line: Json, site: str) -> int | None:
    """At the round's start. The depot is in none."""
    return line["public"]["warehouses"].get(site, {}).get("coalition_id")


def talks_of(line: Json, part: str = "public") -> Json:
    """Empty in a scenario without turns, messages, promises and pools."""
    return line.get(part, {}).get("talks", {})


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
