import json
import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from supplymind.harness.core.tasks import Task, load_task
from supplymind.harness.display.console import console, one_line
from supplymind.harness.errors import UsageError

if TYPE_CHECKING:
    from supplymind.audit.claims import Row, Scores

DEFAULT_TASKS = ("cooperative_restock", "scarcity_negotiation", "crisis_coalition")
FRIENDLY_TASK = "cooperative_restock"  # made to be easy, so only the claims about the score apply
CASES_WITHOUT_A_BANK = 100


def audit(
    tasks: Annotated[
        list[str] | None,
        typer.Argument(help="SupplyMind tasks or scenario files. Default: the standard three."),
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(min=2, max=100_000, help="Cases a task. Default: the whole bank, or 100.")
    ] = None,
    pool: Annotated[str, typer.Option(help="train, eval or test.")] = "test",
    workers: Annotated[int | None, typer.Option(help="Processes to use. Default: all cores.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the rows as one JSON document.")] = False,
) -> None:
    """Measure that SupplyMind tests what it claims. Exits with 1 if a row fails."""
    from supplymind.audit.claims import judge

    loaded = [load_task(task, environment="supplymind") for task in dict.fromkeys(tasks or DEFAULT_TASKS)]
    if len({task.name for task in loaded}) < len(loaded):
        raise UsageError("two of the scenarios have the same name: give each its own `name`")
    rows = judge({task.name: _play(task, episodes, pool, workers) for task in loaded})
    if as_json:
        print(json.dumps([asdict(row) for row in rows]))
    else:
        _show(rows)
    if any(row.holds is False for row in rows):
        raise typer.Exit(1)


def _play(task: Task, episodes: int | None, pool: str, workers: int | None) -> "Scores":
    import numpy as np

    from supplymind.audit.plays import CasePlayer
    from supplymind.harness.workers import parallel_map

    banked = len(task.bank.pools.get(pool, [])) if task.bank else 0
    if episodes and 0 < banked < episodes:
        raise UsageError(f"the {pool} bank of {task.name} has {banked} cases, not {episodes}")
    cases = [task.case(seed, pool) for seed in range(episodes or banked or CASES_WITHOUT_A_BANK)]
    player = CasePlayer(task, with_variants=task.name != FRIENDLY_TASK)
    played = parallel_map(player, cases, workers=workers, progress=task.name)
    return {name: np.array([case[name] for case in played]) for name in played[0]}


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
            claim, last_claim = row.claim * (row.claim != last_claim), row.claim
            table.add_row(claim, row.measure, f"{row.mean:.3f}", interval, row.must_be, verdict)
        output.print(table, "")
    output.print("informed and reference are privileged.")
    failed = sum(row.holds is False for row in rows)
    output.print(f"{failed} of {len(rows)} rows fail." if failed else "Every row holds.")
