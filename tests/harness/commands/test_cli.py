import json
import re
from dataclasses import replace
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from supplymind import Trace, UsageError
from supplymind.harness.core import registry

pytestmark = pytest.mark.usefixtures("toy")


def test_tasks_lists_a_plug_in_and_marks_privileged_policies(command):
    text = command("tasks").out
    assert "toy_week (default)" in text and "reference (privileged)" in text and "bold" in text
    rows = json.loads(command("tasks", "--json").out)
    assert [row["task"] for row in rows] == ["toy_week", "toy_puzzle"]
    assert "reference" in rows[0]["privileged_policies"] and "bold" not in rows[0]["privileged_policies"]


def test_run_tells_the_episode(command):
    result = command("run", "toy_puzzle", "--policy", "reference")
    assert result.code == 0
    for expected in ("reference (privileged)", "sold 12 so far", "fill_rate", "0.9999"):
        assert expected in result.out


def test_run_numbers_rounds_as_the_trace_does(command):
    told = re.findall(r"Round (\d+): reward", command("run", "toy_puzzle", "--trace", "a.jsonl").out)
    assert list(map(int, told)) == [line["round"] for line in Trace.load("a.jsonl").rounds] == [0, 1, 2]


def test_run_prints_only_json_even_if_the_policy_prints(command):
    Path("mine.py").write_text("def act(_):\n print('thinking')\n return {'units': 3}")
    result = command("run", "toy_puzzle", "--policy", "mine.py:act", "--json")
    assert json.loads(result.out)["normalized"] == 0.5 and "thinking" in result.err


def test_the_ladder_holds_what_each_policy_scores_on_that_case_by_itself(command):
    def run(policy, *more):
        return json.loads(command("run", "toy_week", "--seed", 3, "--policy", policy, "--json", *more).out)

    ladder = run("bold", "--ladder")["ladder"]
    assert {rung["policy"] for rung in ladder} == {"noop", "random", "reactive", "reference", "bold"}
    for rung in ladder:
        alone = run(rung["policy"])
        assert (rung["raw_reward"], rung["normalized"]) == (alone["raw_reward"], alone["normalized"])
        assert rung["privileged"] == (rung["policy"] == "reference") and "ladder" not in alone
    assert ladder == sorted(ladder, key=lambda rung: rung["raw_reward"])


def test_the_ladder_comes_last_and_says_why_a_policy_cannot_play(command, toy, monkeypatch):
    monkeypatch.setattr(
        toy, "ENVIRONMENT", replace(toy.ENVIRONMENT, ladder=("lost", "reactive", "reference"))
    )
    result = command("run", "toy_week", "--ladder", "--pool", "train")
    table = " ".join(result.out.partition("The ladder on this case")[2].split())
    assert result.code == 0
    assert re.search(r"lost - - .*cannot be loaded.* reactive \S+ 0.00 played above", table)
    assert re.search(r"reference \(privileged\) \S+ 1.00$", table)


def test_a_scenarios_name_stays_text(command):
    Path("odd.json").write_text(json.dumps({"environment": "toy", "name": "[red]x\x1b[2J"}))
    out = command("run", "odd.json").out
    assert "[red]x" in out and "\x1b" not in out


@pytest.mark.parametrize(
    "arguments", [["toy_weak"], ["missing.yaml"], ["--policy", "nobody"], ["--seed", "-1"], ["--pool", "dev"]]
)
def test_a_mistake_gets_one_line(command, arguments):
    result = command("run", *arguments)
    assert (result.code, result.out) == (2, "")
    assert result.err.startswith("error: ") and result.err.count("\n") == 1


def test_a_plug_in_that_cannot_be_imported_spoils_only_itself(command):
    assert "tasks" in command("--help").out and "lost" in command("tasks").out
    for arguments in (["lost", "--fast"], ["run", "--policy", "lost"]):
        result = command(*arguments)
        assert result.code == 2 and "No module named 'toy_market_extras'" in result.err


@pytest.mark.parametrize("source", ["import nowhere", "1 / 0", "def (", "raise SystemExit(3)"])
def test_plug_ins_that_fail_in_any_way_get_a_warning(command, source):
    Path("site/toy_market_extras.py").write_text(source)
    points = registry.plugins("environments")
    points |= {"lost": EntryPoint("lost", "toy_market_extras:lost", ""), "toy": points.pop("toy")}
    listed, helped = command("tasks"), command("--help")
    assert (listed.code, helped.code) == (0, 0) and "toy_week" in listed.out
    assert "warning: the environment 'lost'" in listed.err and "warning: the policy 'toy.lost'" in listed.err
    assert "warning: the command 'lost'" in helped.err


@pytest.mark.parametrize("verb", ["run", "eval"])
def test_a_scenario_too_large_to_grade_is_refused_before_any_play(command, toy, monkeypatch, verb):
    def refuse(game):
        raise UsageError("too large for a grade")

    monkeypatch.setattr(toy, "ENVIRONMENT", replace(toy.ENVIRONMENT, check_gradable=refuse))
    monkeypatch.delattr(toy.Market, "step")
    result = command(verb, "toy_week", "--policy", "bold", "--pool", "train")
    assert (result.code, result.out, result.err) == (2, "", "error: too large for a grade\n")
