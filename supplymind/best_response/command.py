import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer
import yaml

from supplymind.best_response.moves import Character
from supplymind.best_response.outcome import BestReplies, best_replies
from supplymind.environment import ENVIRONMENT
from supplymind.harness.commands.run import POLICY_HELP
from supplymind.harness.core.statistics import Estimate
from supplymind.harness.errors import UsageError
from supplymind.harness.io.atomic import replace_file


def replies(
    task: Annotated[str, typer.Argument(help="A task's name or a scenario file.")] = ENVIRONMENT.default_task,
    policy: Annotated[str, typer.Option(help=POLICY_HELP)] = "adaptive",
    episodes: Annotated[int | None, typer.Option(help="For the search. Default: by the task's size.")] = None,
    cases: Annotated[int | None, typer.Option(help="Of the test pool, to measure its result on.")] = None,
    seed: Annotated[int, typer.Option(help="For the search.")] = 0,
    save: Annotated[
        Path | None,
        typer.Option(metavar="F.yaml", help="Write the task with the replies as a scenario file."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Let the warehouses search for their best replies to an orchestrator, and say what that costs."""
    if save and (save.exists() or not save.parent.is_dir()):
        raise UsageError(f"cannot save to {save}: it must be a new file in a folder that exists")
    with redirect_stdout(sys.stderr):  # a policy may print
        found = best_replies(policy, task, episodes=episodes, cases=cases, seed=seed)
    if as_json:
        print(json.dumps(_plain(found)))
    else:
        print(found, found.sites.round(0).to_string(float_format="{:,.0f}".format), sep="\n\n", end="\n\n")
        for site, character in found.characters.items():
            print(f"{site}: {_brief(character)}")
    if save:
        fields = found.scenario.model_dump(mode="json", exclude_unset=True)
        replace_file(save, yaml.safe_dump(fields, sort_keys=False))


def _plain(found: BestReplies) -> dict[str, Any]:
    fields = {
        name: value._asdict() if isinstance(value, Estimate) else value for name, value in vars(found).items()
    }
    del fields["scenario"]
    fields["sites"] = found.sites.to_dict("index")
    return json.loads(json.dumps(fields), parse_constant=lambda _: None)  # one case gives no interval


def _brief(character: Character) -> str:
    traits = character | character.get("manner", {}) | {"manner": None}
    return ", ".join(
        name if isinstance(value, dict) else f"{name} {value}" for name, value in traits.items() if value
    )
