"""Walks over traces, one at a time, and gathers rows into tables."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, get_type_hints

import pandas as pd

from supplymind.analysis.text_table import TextTable
from supplymind.game.scenario import DRIVERS
from supplymind.game.tasks import ENVIRONMENT_NAME
from supplymind.harness.core.policies import marked, short_label
from supplymind.harness.episode import Trace, Traces, each_trace
from supplymind.harness.errors import UsageError, brief
from supplymind.harness.traces.lines import Json, TraceError

Span = range | None  # of rounds; None is all of them

LABELS = ["trace", "task", "seed", "policy", "privileged"]
_DTYPES: dict[Any, Any] = {
    int: "int64",
    float: "float64",
    bool: "bool",
    int | None: "Int64",
    bool | None: "boolean",
}


class Run:
    """One trace, and the rounds of it that were asked for."""

    def __init__(self, number: int, trace: Trace, span: Span) -> None:
        self.trace, self.span = trace, range(len(trace.rounds)) if span is None else span
        self.rounds = [line for line in trace.rounds if line["round"] in self.span]
        self.labels = number, trace.header["task"], trace.seed, trace.policy or "unnamed", trace.privileged

    @cached_property
    def personalities(self) -> dict[str, str]:
        """By site, in the scenario's order. A site that its script did not play goes by its player."""
        drawn, labels = self.trace.header["hidden"]["personalities"], self.trace.players
        players = {seat: short_label(label, labels.values()) for seat, label in labels.items()}
        return {site: players.get(site, personality) for site, personality in drawn.items()}

    def book_price(self, sku: str) -> float:
        setting = self.trace.header["public"]
        return setting["driver_book_price"] if sku == DRIVERS else setting["book_prices"][sku]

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
        yield Run(number, trace, rounds)
    if number < 0:
        raise UsageError("there are no traces to analyse")


def table(traces: Traces, rounds: Span, row: type, rows_of: Callable[[Run], Iterable[Any]]) -> pd.DataFrame:
    """`row` is the named tuple that `rows_of` yields."""
    rows = []
    for run in each_run(traces, rounds):
        with run.reading():
            rows += [(*run.labels, *each) for each in rows_of(run)]
    return frame(rows, row)


def frame(labelled_rows: list[tuple[Any, ...]], row: type) -> pd.DataFrame:
    """It has its columns and their types also when it is empty."""
    fields = get_type_hints(row)
    dtypes = {name: _DTYPES[kind] for name, kind in fields.items() if kind in _DTYPES}
    kind = TextTable if {"note", "text"} & set(fields) else pd.DataFrame
    return kind(labelled_rows, columns=[*LABELS, *fields]).astype(dtypes | {"privileged": bool})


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
    return line[part].get("talks", {})


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
