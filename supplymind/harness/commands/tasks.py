import json
from typing import Annotated

import typer
from rich.table import Table

from supplymind.harness.core import registry
from supplymind.harness.core.environment import Environment
from supplymind.harness.core.policies import find_policy, is_privileged, marked, policy_names
from supplymind.harness.core.tasks import builtin_task
from supplymind.harness.display.console import console
from supplymind.harness.errors import UsageError


def tasks(as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False) -> None:
    """List the tasks, and the policies that can play them."""
    rows = []
    for environment in registry.environments():
        names = policy_names(environment)
        privileged = [name for name in names if _is_privileged(name, environment)]
        table = Table(environment.name, "", box=None, pad_edge=False)
        for name in environment.tasks:
            description = builtin_task(name, environment.name).scenario.description
            table.add_row(name + " (default)" * (name == environment.default_task), description)
            rows.append(
                {
                    "environment": environment.name,
                    "task": name,
                    "description": description,
                    "policies": names,
                    "privileged_policies": privileged,
                }
            )
        if not as_json:
            listed = ", ".join(marked(name, name in privileged) for name in names)
            console().print(table, f"policies: {listed}\n")
    if as_json:
        print(json.dumps(rows, indent=2))


def _is_privileged(name: str, environment: Environment) -> bool:
    try:
        return is_privileged(find_policy(name, environment))
    except UsageError:  # a plug-in that cannot be loaded says why when it is played
        return False
