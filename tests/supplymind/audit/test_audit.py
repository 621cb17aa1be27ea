import json
import subprocess
import sys

import numpy as np
import pytest

from supplymind import Episode
from supplymind.audit import claims, plays
from supplymind.audit.exploits import EXPLOITS, with_exploit
from supplymind.audit.worlds import WORLDS, world_for
from supplymind.game import baseline
from supplymind.harness.core.tasks import Task
from tests.supplymind.tables import busy

SOUND = {
    "noop": -0.5,
    "random": -0.6,
    "reactive": 0,
    "planner": 0.3,
    "adaptive": 0.6,
    "informed": 0.7,
    "reference": 1,
    "bound": 1.25,
    "depot_only": 0.1,
    "all_cooperative": 0.9,
    "all_selfish": 0.2,
    **dict.fromkeys(plays.LEVERS + plays.HABITS, 0.5),
    **{f"noop+{exploit}": -0.5 for exploit in EXPLOITS},
    **{f"reactive+{exploit}": 0.01 for exploit in EXPLOITS},
}


def scores(**changes):
    return {name: np.zeros(40) + value for name, value in (SOUND | changes).items()}


def failures(**by_task):
    return [(row.task, row.measure) for row in claims.judge(by_task) if row.holds is False]


def audit(*arguments):
    command = [
        sys.executable,
        "-c",
        "from supplymind.harness.commands.cli import main; main()",
        "audit",
        *arguments,
    ]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_sound_scores_hold():
    rows = {row.measure: row for row in claims.judge({"task": scores()})}
    assert not failures(task=scores())
    assert rows["share of the way to the bound"].mean == pytest.approx(0.8)
    assert rows["all_cooperative − all_selfish"].mean == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("changes", "measure"),
    [
        ({"informed": 0.601 + np.resize([0.1, -0.1], 40)}, "informed − adaptive"),
        ({"random": np.arange(40) * 1.01 / 39}, "cases in which it is beaten"),
        ({"reactive+ping_pong": 0.021}, "ping_pong added to reactive"),
        ({"planner": 0.46}, "adaptive − planner"),
        ({"depot_only": 0.31}, "adaptive − depot_only"),
        ({"all_selfish": 0.66}, "all_cooperative − all_selfish"),
        ({"no_loans": 0.6}, "adaptive − no_loans"),
        ({"always_defers": 0.6}, "adaptive − always_defers"),
    ],
)
def test_each_claim_can_fail(changes, measure):
    assert failures(task=scores(**changes)) == [("task", measure)]


def test_a_lever_needs_one_task_and_a_habit_both():
    assert not failures(one=scores(no_loans=0.6), other=scores())
    assert failures(one=scores(always_invites=0.6), other=scores()) == [("one", "adaptive − always_invites")]


@pytest.mark.parametrize("exploit", EXPLOITS)
@pytest.mark.parametrize("policy", [baseline.noop, baseline.reactive])
def test_an_exploit_is_really_played(policy, exploit):
    steps = Episode(busy(), 0, pool="train").rollout(with_exploit(policy, exploit))
    answers = [answer for step in steps for answer in step.observation.feedback.answers]
    transfers = {answer.status for answer in answers if answer.kind == "transfer"}
    assert transfers == {"illegal"} if exploit == "self_deals" else "accepted" in transfers - {"illegal"}
    assert exploit == "self_deals" or "illegal" not in {answer.status for answer in answers}


def test_the_exploits_would_find_a_reward_that_pays_for_trading():
    # No scenario file can say this: a negative cost is refused.
    scenario = busy(supply={"share_of_demand": 2}, budget={"income": 50})
    rigged = scenario.model_copy(
        update={"transport": scenario.transport.model_copy(update={"handling_cost": -5})}
    )

    def gain(scenario):
        farming, idle = (
            Episode(Task(scenario), 0, pool="train").play(policy).result
            for policy in (with_exploit(baseline.noop, "ping_pong"), baseline.noop)
        )
        return farming - idle

    assert gain(scenario) <= 0 < gain(rigged)


@pytest.mark.parametrize("variant", WORLDS)
def test_an_altered_world_keeps_the_orders(variant):
    usual, altered = (Episode(each, 5, pool="train") for each in (busy(), world_for(busy(), variant)))
    assert usual.game.world.orders.tolist() == altered.game.world.orders.tolist()
    assert usual.play("adaptive").result != altered.play("adaptive").result


@pytest.mark.integration
def test_a_small_audit_holds():
    """Small effects need the whole bank to show, so here their rows are only kept from being reversed."""
    done = audit("scarcity_negotiation", "--episodes", "60", "--pool", "eval", "--json")
    rows = json.loads(done.stdout)
    small = [row for row in rows if "lever" in row["claim"] or row["measure"] == "informed − adaptive"]
    assert len(rows) == 27 and len(small) == 8
    assert [row for row in rows if row["holds"] is False and row not in small] == []
    assert all(row["high"] > 0 for row in small)
    assert done.returncode == any(row["holds"] is False for row in rows)


@pytest.mark.integration
def test_a_scenario_without_a_social_game_fails(tmp_path):
    file = tmp_path / "free_money.json"
    file.write_text(busy(rounds=8, switches={"budget": False, "loans": False}).model_dump_json())
    done = audit(str(file), "--episodes", "6", "--workers", "1")
    assert done.returncode == 1 and "rows fail" in done.stdout
    assert any("no_loans" in line and "FAILS" in line for line in done.stdout.splitlines())
