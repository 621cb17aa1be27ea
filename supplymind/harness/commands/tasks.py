import json
import warnings
from typing import Annotated

import typer
from rich.table import Table

from supplymind.harness.core import registry
from supplymind.harness.core.environment import Environment
from supplymind.harness.core.policies import find_policy, is_privileged, marked, policy_names
from supplymind.harness.core.tasks import builtin_task
from supplymind.harness.display.console import console, warnings_on_stderr
from supplymind.harness.errors import UsageError


@warnings_on_stderr(registry.PluginWarning)
def tasks(as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False) -> None:
    """List the tasks and suites, and the policies that can play them."""
    rows = []
    for environment in registry.environments():
        names = policy_names(environment)
        privileged = [name for name in names if _is_privileged(name, environment)]
        table = Table(environment.name, "", box=None, pad_edge=False)
        for name in environment.tasks:
            description = builtin_task(name, environment.name).scenario.description
            table.add_row(f"{name} (default)" if name == environment.default_task else name, description)
            rows.append(
                {
                    "environment": environment.name,
                    "task": name,
                    "description": description,
                    "suites": [suite for suite, members in environment.suites.items() if name in members],
                    "policies": names,
                    "privileged_policies": privileged,
                }
            )
        for suite, members in environment.suites.items():
            table.add_row(f"{suite} (suite)", ", ".join(members))
        if not as_json:
            listed = ", ".join(marked(name, name in privileged) for name in names)
            console().print(table, f"policies: {listed}\n")
    if as_json:
        print(json.dumps(rows, indent=2))


def _is_privileged(name: str, environment: Environment) -> bool:
    try:
        return is_privileged(find_policy(name, environment))
    except UsageError as error:
        warnings.warn(str(error), registry.PluginWarning, stacklevel=1)
        return False
