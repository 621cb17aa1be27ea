import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer
from rich.table import Table

from supplymind.harness import registry
from supplymind.harness.console import console, one_line
from supplymind.harness.episode import BASELINE, Episode
from supplymind.harness.policies import find_policy, is_privileged

POLICY_HELP = "A built-in's name, package.module:name or path/to/file.py:name."


def run(
    task: Annotated[str | None, typer.Argument(help="A task's name or a scenario file.")] = None,
    policy: Annotated[str, typer.Option(help=POLICY_HELP)] = BASELINE,
    seed: Annotated[int, typer.Option(help="Picks the case.")] = 0,
    pool: Annotated[str, typer.Option(help="train, eval or test.")] = "test",
    as_json: Annotated[bool, typer.Option("--json", help="Print only the grade, as JSON.")] = False,
) -> None:
    """Play one episode, tell what happens in it, and grade it."""
    episode = Episode(task or next(registry.environments()).default_task, seed, pool=pool)
    if as_json:
        with redirect_stdout(sys.stderr):  # a policy may print
            grade = episode.play(policy).grade()
        print(grade.model_dump_json())
        return

    out = console()
    found = find_policy(policy, episode.task.environment)
    label = policy + " (privileged)" * is_privileged(found)
    out.print(
        one_line(f"{episode.task.name}, seed {seed} of the {pool} pool, played by {label}"), style="bold"
    )
    for step in episode.rollout(found):
        out.print(f"\nStep {episode.steps}: reward {step.reward:+.2f}", style="bold")
        for line in episode.game.narrate():
            out.print(f"  {one_line(line)}", soft_wrap=True)
    out.print("", _figures("Totals", episode.game.metrics()))
    out.print("", _figures("Grade", episode.grade().model_dump()))


def _figures(title: str, figures: dict[str, float]) -> Table:
    table = Table(title, box=None, pad_edge=False)
    table.add_column(justify="right")
    for name, value in figures.items():
        table.add_row(name, f"{value:,.4f}" if abs(value) < 10 and value % 1 else f"{value:,.2f}")
    return table
