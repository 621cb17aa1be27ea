import json

import pytest

import supplymind
from supplymind import Episode, UsageError
from supplymind.harness.core import registry

PLUGIN = """
import supplymind
from my_helper import NOBODY

def stand_still(observation):
    return NOBODY

supplymind.register("stand_still", stand_still)
"""


def test_a_registered_policy_plays_by_its_name_and_a_later_one_replaces_it():
    noop, reactive = (registry.environment("fleetmind").policies[name] for name in ("noop", "reactive"))
    for policy in noop, reactive:
        supplymind.register("mine", policy)
        named, given = (Episode("easy_dispatch").play(each) for each in ("mine", policy))
        assert named.total_reward == given.total_reward


@pytest.mark.parametrize(
    ("name", "thing", "words"),
    [
        ("reactive", dict, "built in"),
        ("adaptive", dict, "built in"),
        ("llm", dict, "built in"),
        ("os:system", dict, "a name is"),
        (dict, "mine", "a name is"),
        ("mine", "my_module:policy", "expected a policy"),
    ],
)
def test_a_bad_registration_is_refused(name, thing, words):
    with pytest.raises(UsageError, match=words):
        supplymind.register(name, thing)


def test_a_plugin_file_is_taken_before_or_after_the_command(command, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend("elsewhere")  # so that the path is put back afterwards
    (tmp_path / "my_helper.py").write_text('NOBODY = {"target_allocations": []}')
    (file := tmp_path / "mine.py").write_text(PLUGIN)
    run = ["run", "easy_dispatch", "--policy", "stand_still", "--json"]
    assert "unknown fleetmind policy" in command(*run).err
    expected = Episode("easy_dispatch").play(lambda _: {"target_allocations": []}).total_reward
    for arguments in [*run, "--plugin", file], [f"--plugin={file}", *run]:
        assert json.loads(command(*arguments).out)["raw_reward"] == expected
    assert "no such plug-in file" in command(*run, "--plugin", "missing.py").err
    file.write_text("1 / 0")
    assert "mine.py: ZeroDivisionError" in command(*run, "--plugin", file).err
