import json
from pathlib import Path

import pytest

from supplymind.harness.core.tasks import builtin_task, load_task
from supplymind.harness.errors import ScenarioError, UsageError

pytestmark = pytest.mark.usefixtures("toy")


def test_a_file_extends_a_built_in_task():
    Path("long.yaml").write_text("extends: toy_puzzle\ndays: 7")
    task = load_task("long.yaml")
    assert (task.name, task.scenario.days, task.scenario.fixed, task.bank) == ("long", 7, True, None)


def test_a_bank_holds_only_for_the_numbers_that_it_was_built_from():
    scenario = load_task("toy_week").scenario
    assert load_task(scenario.changed(description="Other words.")).bank is not None
    assert load_task(scenario.changed(days=4)).bank is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"days": 2}, "give 'environment'"),
        ({"environment": "toi"}, "Did you mean 'toy'"),
        ({"extends": "toy_weak"}, "Did you mean 'toy_week'"),
        ({"environment": "toy", "dayz": 2}, "dayz: unknown field"),
        ({"environment": "toy", "days": "many"}, "days: .* integer"),
        ({"environment": "toy", "format_version": 99}, "needs a newer release"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(content, message):
    Path("bad.json").write_text(json.dumps(content))
    with pytest.raises(ScenarioError, match=f"bad.json: .*{message}"):
        load_task("bad.json")


def test_a_built_in_name_never_reads_a_file():
    Path("mine.yaml").write_text("environment: toy")
    with pytest.raises(UsageError, match="unknown task"):
        builtin_task("mine.yaml")


def test_a_task_of_another_environment_or_no_task_at_all_is_refused():
    with pytest.raises(UsageError, match="a task of toy, not of other"):
        load_task(load_task("toy_week"), environment="other")
    with pytest.raises(UsageError, match="a task is a name"):
        load_task(3)
