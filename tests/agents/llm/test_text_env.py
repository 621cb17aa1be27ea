import inspect
import json

import pytest

from supplymind import Episode, UsageError
from supplymind_agents.llm import TextEnv, text_env
from supplymind_agents.llm.briefings import briefing_for

MOVE = {
    "target_allocations": [
        {"zone_id": "old_town", "courier_count": 1},
        {"zone_id": "harbour", "courier_count": 2},
    ]
}


def test_act_is_the_only_tool():
    methods = inspect.getmembers(TextEnv(), inspect.ismethod)
    assert [name for name, _ in methods if not name.startswith("_")] == ["act", "get_reward", "reset"]


@pytest.mark.parametrize("action", [MOVE, f"```json\n{json.dumps(MOVE)}\n```"])
def test_an_episode_in_text(city, action):
    env = TextEnv(reward="raw_reward")
    opening = env.reset(prompt=[{"role": "user", "content": "Play."}], task=city, seed=3, other_column=1)
    assert "call the tool `act`" in opening
    assert "old_town 3 1 8 1" in opening
    assert "Moved 2 from old_town to harbour" in env.act(action)
    assert [env.act(action) for _ in range(3)][1:] == ["The episode is over."] * 2
    assert env.get_reward() == (8 - 10 - 2) + 24 + 24


@pytest.mark.parametrize("task", ["cooperative_restock", "medium_dispatch", "task_medium"])
def test_the_reward_is_the_episodes_grade(task):
    env = TextEnv(task, pool="test", reward="raw_reward" if task == "cooperative_restock" else "score")
    env.reset(seed=5)
    while not env.episode.done:
        env.act(briefing_for(env.episode.observation).baseline())
    direct = Episode(task, 5).play("reactive")
    assert env.get_reward() == (direct.result if task == "cooperative_restock" else direct.grade().score)


def test_a_fault_costs_no_step_until_the_fourth_and_the_baseline_never_helps(city):
    env = TextEnv(city, reward="raw_reward")
    env.reset()
    for action in ["pass", None, {"target_allocations": []}]:
        assert env.act(action).endswith("Nothing was played. Act again.")
    assert env.episode.steps == 0
    assert "You did nothing in that step." in env.act("pass")
    assert [zone.courier_count for zone in env.episode.observation.zones] == [3, 0]
    assert env.act("pass").endswith("Act again.")


def test_stopping_early_is_graded_as_doing_nothing(city):
    env = TextEnv(city)
    env.reset()
    assert env.get_reward() == Episode(city, pool="train").play("noop").grade().normalized
    assert env.episode.steps == 0


def test_instances_are_reused_and_those_of_a_group_meet_the_same_cases(monkeypatch):
    computed = []
    compute = text_env.compute_anchors
    monkeypatch.setattr(text_env, "_known_anchors", {})
    monkeypatch.setattr(text_env, "compute_anchors", lambda *case: computed.append(case) or compute(*case))
    group = [TextEnv("hard_dispatch") for _ in range(2)]
    first, second = ([(env.reset(), env.get_reward()) for env in group] for _ in range(2))
    assert first[0] == first[1] != second[0] == second[1]
    assert len(computed) == 2
    assert group[0].reset(seed=0) == first[0][0]


def test_mistakes_are_named():
    with pytest.raises(UsageError, match="unknown reward"):
        TextEnv(reward="welfare")
    with pytest.raises(UsageError, match="'task' column"):
        TextEnv().reset()
    with pytest.raises(UsageError, match="reset"):
        TextEnv("task_easy").act({})
