"""`sweep`: an evaluation over the values of one or two of a scenario's settings."""

import json
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np

from supplymind.harness.core.models import Scenario, merged
from supplymind.harness.core.pools import FRESH
from supplymind.harness.core.tasks import Task, TaskLike, load_task
from supplymind.harness.errors import ScenarioError, UsageError, brief
from supplymind.harness.evaluation.plan import Policies, Variant
from supplymind.harness.evaluation.results import Results
from supplymind.harness.evaluation.run import evaluate

MOST_VARIANTS = 1000
_EXAMPLE = '{"budget.income": [5, 11, 20]}'


def sweep(
    policies: Policies, task: TaskLike, settings: Mapping[str, Any], episodes: int = 100, **options: Any
) -> Results:
    """Plays every policy at every value of one or two settings, on the same cases. See `Results.plot`.

    Args:
        policies: As `evaluate` takes them.
        task: A task's name, a scenario or its file's path.
        settings: By a setting's path in the scenario, such as "budget.income": its values, or a mapping from
            labels to them. Two settings are played in every combination.
        episodes: How many for each policy and value.
        options: Any other argument of `evaluate`.
    """
    if not isinstance(settings, Mapping) or len(settings) not in (1, 2):
        raise UsageError(
            f"give one or two settings with their values, as in {_EXAMPLE}, not {brief(settings)}"
        )
    grids = {path: _labelled(path, values) for path, values in settings.items()}
    if np.prod([len(grid) for grid in grids.values()]) > MOST_VARIANTS:
        raise UsageError(f"a sweep takes at most {MOST_VARIANTS:,} combinations of values")
    base = load_task(task)
    scenario = base.scenario.changed(cases_of=base.name) if base.bank else base.scenario
    variants: list[Any] = []
    for labels in product(*grids.values()):
        values = dict(zip(grids, labels, strict=True))
        name = f"{base.name} ({', '.join(f'{path}={label}' for path, label in values.items())})"
        try:
            changed = load_task(_changed(scenario, {path: grids[path][values[path]] for path in grids}))
        except UsageError as error:
            raise ScenarioError(f"{name}: {error}") from None
        if options.get("pool") == FRESH:  # a bank would screen the cases of the task's own value alone
            changed = Task(changed.scenario)
        variants.append(Variant(name, changed, values))
    return evaluate(policies, variants, episodes, **options)


def _labelled(path: Any, values: Any) -> dict[Any, Any]:
    """The values by what stands for them in the tables: a number or some text."""
    if not isinstance(path, str) or not all(path.split(".")):
        raise UsageError(f"a setting is named by its path, as in {_EXAMPLE}, not by {brief(path)}")
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise UsageError(f"{path}: give a list of values, as in {_EXAMPLE}, not {brief(values)}")
    listed = [_plain(each) for each, _ in zip(values, range(MOST_VARIANTS + 1), strict=False)]
    labels = listed
    if not all(isinstance(each, int | float) for each in listed):
        labels = [each if isinstance(each, str) else json.dumps(each, default=str) for each in listed]
    if not labels or len(set(labels)) < len(labels):
        raise UsageError(f"{path}: give at least one value, and none twice, not {brief(listed)}")
    if isinstance(values, Mapping):
        listed = [_plain(each) for each in values.values()]
    return dict(zip(labels, listed, strict=False))


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _changed(scenario: Scenario, values: dict[str, Any]) -> Scenario:
    changes: dict[str, Any] = {}
    for path, value in sorted(values.items()):  # a part of a setting comes after the whole
        first, *inner = path.split(".")
        if value is None and len(inner) == 1 and _lacks(getattr(scenario, first, None), inner[0]):
            continue  # None drops an entry, such as a mechanism, and this one is not there
        for key in reversed(inner):
            value = {key: value}
        changes = merged(changes, {first: value})
    return scenario.changed(**changes)


def _lacks(entries: Any, name: str) -> bool:
    return isinstance(entries, Mapping) and name not in entries
