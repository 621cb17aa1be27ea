import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from supplymind.harness.commands.evaluate import INTERRUPTED
from supplymind.harness.display.console import one_line
from supplymind_agents.learning import training


def train(
    task: Annotated[str, typer.Argument(help="A task's name or a scenario file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The same command goes on here. Default: runs/TASK.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Environment steps. Default: by environment.")] = None,
    seed: Annotated[int, typer.Option(help="For the weights, the cases and the exploration.")] = 0,
    start: Annotated[
        str | None, typer.Option(metavar="F.npz", help="Begin from this trained policy, or from `learned`.")
    ] = None,
    checkpoints: Annotated[int, typer.Option(help="How many to save.")] = training.DEFAULT_CHECKPOINTS,
    episodes: Annotated[
        int, typer.Option(help="Cases of the eval pool that each checkpoint plays.")
    ] = training.DEFAULT_EPISODES,
    threads: Annotated[int, typer.Option(help="For PyTorch.")] = 1,
) -> None:
    """Train a policy with PPO, and save it for --policy."""
    try:
        run = training.train(
            task,
            out,
            steps=steps,
            seed=seed,
            start=start,
            checkpoints=checkpoints,
            episodes=episodes,
            threads=threads,
        )
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on from the last checkpoint.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    print(f"Trained for {run.curve[-1]}")
    print(one_line(f"The learning curve is {Path(run.policy).with_name('curve.png')}. To test the policy:"))
    print(one_line(shlex.join(["supplymind", "eval", task, "--policy", "reactive", "--policy", run.policy])))
