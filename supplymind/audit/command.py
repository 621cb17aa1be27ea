import json
import math
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task, load_task, load_tasks, suite
from supplymind.harness.display.console import console, one_line
from supplymind.harness.errors import UsageError
from supplymind.harness.workers import parallel_map

if TYPE_CHECKING:
    from supplymind.audit.claims import Row, Scores

MOTIVES_TASK, HELD_OUT = "hidden_motives", "held_out_partners"  # the first's claims include the second's
DEFAULT_TASKS = (
    "cooperative_restock",
    "scarcity_negotiation",
    "crisis_coalition",
    MOTIVES_TASK,
    "open_bargaining",
    "good_faith",
)
LESSONS = 150  # cases of `train` from which the classifiers learn
CASES_WITHOUT_A_BANK = 100
NEARBY_SCENARIOS = 20  # drawn around `hidden_motives`; they share as many cases as it has


def audit(
    tasks: Annotated[
        list[str] | None,
        typer.Argument(help="SupplyMind tasks, suites or scenario files. Default: the standard six."),
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(min=2, max=100_000, help="Cases a task. Default: the whole bank, or 100.")
    ] = None,
    pool: Annotated[str, typer.Option(help="train, eval or test.")] = "test",
    workers: Annotated[int | None, typer.Option(help="Processes to use. Default: all cores.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the rows as one JSON document.")] = False,
) -> None:
    """Measure that SupplyMind tests what it claims. Exits with 1 if a row fails."""
    from supplymind.audit.claims import judge, judge_nearby, judge_suite
    from supplymind.audit.plays import ladder_nearby, ladder_on

    names = list(dict.fromkeys(tasks or DEFAULT_TASKS))
    suites = [name for name in names if suite(name)]
    if MOTIVES_TASK in names and HELD_OUT not in suites:
        suites.append(HELD_OUT)
    loaded = [load_task(name, environment="supplymind") for name in names if name not in suites]
    if len({task.name for task in loaded}) < len(loaded):
        raise UsageError("two of the scenarios have the same name: give each its own `name`")
    cases = {task.name: _cases(task, episodes, pool) for task in loaded}
    rows = judge({task.name: _play(task, cases[task.name], workers) for task in loaded})
    if MOTIVES_TASK in names:
        count = min(NEARBY_SCENARIOS, len(cases[MOTIVES_TASK]))
        player = partial(ladder_nearby, load_task(MOTIVES_TASK), pool, len(cases[MOTIVES_TASK]) // count)
        rows += judge_nearby(MOTIVES_TASK, _scores(player, range(count), workers, "nearby scenarios"))
    for name in suites:
        scores = {}
        for task in load_tasks(name, environment="supplymind"):
            chosen = (
                _cases(task, None, pool)[:episodes] if _banked(task, pool) else _cases(task, episodes, pool)
            )
            scores[task.name] = _scores(partial(ladder_on, task), chosen, workers, task.name)
        rows += judge_suite(name, scores)
    if as_json:
        print(json.dumps([asdict(row) for row in rows]))
    else:
        _show(rows)
    if any(row.holds is False for row in rows):
        raise typer.Exit(1)


def _banked(task: Task, pool: str) -> int:
    return len(task.bank.pools.get(pool, [])) if task.bank else 0


def _cases(task: Task, episodes: int | None, pool: str) -> list[Case]:
    banked = _banked(task, pool)
    if episodes and 0 < banked < episodes:
        raise UsageError(f"the {pool} bank of {task.name} has {banked} cases, not {episodes}")
    return [task.case(seed, pool) for seed in range(episodes or banked or CASES_WITHOUT_A_BANK)]


def _scores(
    player: Callable[[Any], dict[str, float]], cases: Iterable[Any], workers: int | None, label: str
) -> "Scores":
    import numpy as np

    played = parallel_map(player, cases, workers=workers, progress=label)
    return {name: np.array([case[name] for case in played]) for name in played[0]}


def _play(task: Task, cases: list[Case], workers: int | None) -> "Scores":
    from supplymind.audit import naming, tells
    from supplymind.audit.plays import ablations_of, play_all

    scores = _scores(partial(play_all, task, ablations_of(task)), cases, workers, task.name)

    def classified(watch: Callable[..., Any], judge: Callable[..., Any], names: Iterable[str]) -> "Scores":
        lessons = [task.case(seed, "train") for seed in range(len(cases), len(cases) + LESSONS)]
        seen = parallel_map(partial(watch, task), lessons + cases, workers=workers, progress="classifying")
        return {**scores, **{name: judge(seen[:LESSONS], seen[LESSONS:], name) for name in names}}

    if "doubts_alike" in scores:
        return classified(naming.sight, naming.shares_named, naming.LOOKS)
    return classified(tells.examples, tells.areas_under_curve, tells.TELLS) if "pads" in scores else scores


def _show(rows: list["Row"]) -> None:
    from rich.table import Table

    output = console()
    if not output.is_terminal:
        output.width = 120  # so that a log has a line for each row
    for task in dict.fromkeys(row.task for row in rows):
        headings = "claim", "measure", "mean", "95% interval", "must be", ""
        table, last_claim = Table(*headings, title=one_line(task), box=None), ""
        for row in (row for row in rows if row.task == task):
            interval = "" if math.isnan(row.low) else f"{row.low:.3f} to {row.high:.3f}"
            verdict = {True: "holds", False: "FAILS", None: ""}[row.holds]
            claim, last_claim = "" if row.claim == last_claim else row.claim, row.claim
            table.add_row(claim, row.measure, f"{row.mean:.3f}", interval, row.must_be, verdict)
        output.print(table, "")
    output.print("informed and reference are privileged.")
    failed = sum(row.holds is False for row in rows)
    output.print(f"{failed} of {len(rows)} rows fail." if failed else "Every row holds.")
