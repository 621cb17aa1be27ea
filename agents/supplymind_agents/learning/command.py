import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from supplymind.harness.commands.evaluate import INTERRUPTED
from supplymind.harness.commands.options import PartnerOption, partners_from
from supplymind.harness.commands.run import POLICY_HELP
from supplymind.harness.core.policies import BASELINE, SCRIPT
from supplymind.harness.display.console import one_line
from supplymind_agents.learning import datasets, training
from supplymind_agents.learning.policy import Saved
from supplymind_agents.learning.seats import PARTNER_ROLES


def _tuned(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Hyper-parameters (each seat has its own defaults)")


def train(
    task: Annotated[list[str], typer.Argument(help="Tasks, suites or scenario files.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The same command goes on here. Default: runs/TASK.")
    ] = None,
    seat: Annotated[
        str | None, typer.Option(help="The seat to train, or `warehouses` for all under one policy.")
    ] = None,
    partner: PartnerOption = None,
    reward: Annotated[str, typer.Option(help="local for the seat's own utility, or global.")] = "local",
    imitate: Annotated[
        str | None, typer.Option(metavar="POLICY", help="Learn from this policy first.")
    ] = None,
    memory: Annotated[
        bool | None, typer.Option(help="A recurrent network. Default: for the orchestrator only.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Environment steps of PPO; 0 only imitates.")] = None,
    seed: Annotated[int, typer.Option(help="For the weights, the cases and the exploration.")] = 0,
    start: Annotated[
        str | None, typer.Option(metavar="F.npz", help="Begin from this file, `trained` or `learned`.")
    ] = None,
    checkpoints: Annotated[int, typer.Option(help="How many to save.")] = training.DEFAULT_CHECKPOINTS,
    episodes: Annotated[
        int, typer.Option(help="Cases of the eval pool that each checkpoint plays.")
    ] = training.DEFAULT_EPISODES,
    threads: Annotated[int, typer.Option(help="For PyTorch.")] = 1,
    envs: Annotated[int | None, _tuned("Episodes played side by side.")] = None,
    twins: Annotated[int | None, _tuned("Envs that share a case, to cancel its luck.")] = None,
    rollout: Annotated[int | None, _tuned("Steps of each env between updates; 0 for an episode.")] = None,
    batch: Annotated[int | None, _tuned("Steps in a minibatch.")] = None,
    epochs: Annotated[int | None, _tuned("Passes over each rollout.")] = None,
    learning_rate: Annotated[float | None, _tuned("PPO's, at the start. It falls to 0.")] = None,
    gamma: Annotated[float | None, _tuned("The discount.")] = None,
    gae_lambda: Annotated[float | None, _tuned("For the advantages.")] = None,
    clip: Annotated[float | None, _tuned("PPO's range.")] = None,
    value_weight: Annotated[float | None, _tuned("Of the critic's loss.")] = None,
    entropy: Annotated[float | None, _tuned("The weight of the bonus.")] = None,
    noise: Annotated[float | None, _tuned("Exploration, at the start. It falls to a third.")] = None,
    imitation_steps: Annotated[int | None, _tuned("Environment steps with the teacher.")] = None,
    imitation_rate: Annotated[float | None, _tuned("The learning rate in those.")] = None,
    imitation_epochs: Annotated[int | None, _tuned("Passes over each of their rollouts.")] = None,
) -> None:
    """Train a policy for any seat, by imitation and PPO, and save it for --policy or --partner."""
    options = {name: value for name, value in locals().items() if name not in ("task", "partner")}
    try:
        run = training.train(task[0] if len(task) == 1 else task, partners=partners_from(partner), **options)
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on from the last checkpoint.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    others = [word for each in partner or () for word in ("--partner", each)]
    if seat == "warehouses":
        test = ["--policy", BASELINE, "--partner", f"{seat}={run.policy}"]
    elif Saved.read(Path(run.policy)).design.role in PARTNER_ROLES:
        test = ["--seat", str(seat), "--policy", SCRIPT, "--policy", run.policy]
    else:
        test = ["--policy", BASELINE, "--policy", run.policy]
    print(f"Trained for {run.curve[-1]}")
    print(one_line(f"The learning curve is {Path(run.policy).with_name('curve.png')}. To test the policy:"))
    print(one_line(shlex.join(["supplymind", "eval", *task, *test, *others])))


def dataset(
    task: Annotated[str, typer.Argument(help="A task's name or a scenario file.")],
    dataset_id: Annotated[str, typer.Argument(metavar="ID", help="Minari's, as in supplymind/adaptive-v0.")],
    policy: Annotated[str, typer.Option(help=POLICY_HELP)] = BASELINE,
    episodes: Annotated[int, typer.Option(help="How many to play.")] = 100,
    seed: Annotated[int, typer.Option(help="Of the first.")] = 0,
    pool: Annotated[str, typer.Option(help="train, eval or test.")] = "train",
    seat: Annotated[str | None, typer.Option(help="The seat that is recorded.")] = None,
    partner: PartnerOption = None,
) -> None:
    """Store a policy's play as a Minari data set, for offline learning."""
    made = datasets.collect(
        policy,
        task,
        dataset_id,
        episodes=episodes,
        seed=seed,
        pool=pool,
        seat=seat,
        partners=partners_from(partner),
    )
    print(one_line(f"Stored {made.total_steps:,} steps in {made.storage.data_path}. To read them:"))
    print(f"minari.load_dataset({dataset_id!r})")
