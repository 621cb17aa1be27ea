import inspect
import json

import pytest

from supplymind import Episode, UsageError, load_traces
from supplymind_agents.llm import TextEnv, export_chats, read_chats, text_env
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
    last, after = [env.act(action) for _ in range(3)][1:]
    assert last == "Last round:\nServed 3 (+24), missed none.\nThe episode is over."
    assert (after, env.messages) == ("The episode is over.", [])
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


@pytest.mark.parametrize("terse", [False, True])
@pytest.mark.parametrize("task", ["cooperative_restock", "easy_dispatch"])
def test_it_asks_what_the_chats_ask_and_takes_their_answers(task, terse, tmp_path):
    export_chats("reactive", task, tmp_path / "chats.jsonl", episodes=1, terse=terse)
    env = TextEnv(task, reward="raw_reward", terse=terse)
    env.reset(seed=0)
    for row in read_chats(tmp_path / "chats.jsonl"):
        assert env.messages == row["prompt"]
        env.act(row["completion"][0]["content"])
    assert env.episode.done
    assert env.get_reward() == Episode(task, pool="train").play("reactive").result


def test_a_warehouses_seat_among_partners(network):
    lineup = {"seat": "north", "partners": {"central_orchestrator": "noop"}}
    env = TextEnv(network, reward="raw_reward", **lineup)
    assert env.reset().lstrip().startswith("You are north")
    unplayed = env.get_reward()
    told = [env.act({}) for _ in range(2 * 3)]
    assert told[-1].startswith("Your utility last round:") and env.episode.done
    assert env.episode.partners.keys() == {"central_orchestrator"}
    assert env.get_reward() == unplayed == env.episode.game.total_utilities()["north"]


def test_each_episode_gets_a_trace_with_its_prompts_and_replies(city, tmp_path):
    env = TextEnv(city, trace=tmp_path / "traces", reward="raw_reward")
    for _ in range(2):
        env.reset(seed=0)
        asked = env.messages
        env.act("pass")
        env.act(MOVE)
        env.get_reward()  # plays a copy to its end, which is not recorded
        with pytest.warns(UserWarning, match="cut off"):
            assert [len(trace.rounds) for trace in load_traces(tmp_path / "traces")].count(1) == 1
        while env.messages:
            env.act(MOVE)
    first, second = load_traces(tmp_path / "traces")
    assert first.finished and first.rounds == second.rounds == env.episode.trace.rounds
    assert first.replay() is None
    assert first.exchanges[0]["sent"] == asked
    assert list(first.rounds[0]["remarks"]) == ["refused reply 1", "reply"]
    assert (env.episode.usage["decisions"], env.episode.usage["retries"]) == (3, 1)


def test_fresh_cases_are_new_but_a_group_with_a_seed_shares_one():
    group = [TextEnv("easy_dispatch", pool="fresh") for _ in range(2)]

    def cases(**row):
        return {(env.reset(**row), env.episode.case.seed) for env in group}

    assert (len(cases()), len(cases(seed=3)), len(cases(seed=3) | cases(seed=4))) == (2, 1, 2)
    again = TextEnv("easy_dispatch", pool="fresh", key=group[0].episode.secret)
    assert {(again.reset(seed=4), again.episode.case.seed)} == cases(seed=4)
