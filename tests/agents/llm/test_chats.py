import json

import pytest

from supplymind import Episode, UsageError, load_task
from supplymind_agents.llm import DecisionReward, LlmPolicy, export_chats, read_chats


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("policy", ["reactive", "random"])
@pytest.mark.parametrize("task", ["cooperative_restock", "easy_dispatch", "task_medium"])
def test_the_answers_replay_the_policys_episode(tmp_path, task, policy):
    exported = export_chats(policy, task, tmp_path / "chats.jsonl", episodes=1, seed=4)
    chats, episode = read(tmp_path / "chats.jsonl"), Episode(task, 4, pool="train")
    for chat in chats:
        assert episode.step(json.loads(chat["messages"][-1]["content"])).reward == chat["reward"]
    assert episode.done
    assert episode.result == chats[0]["result"] == Episode(task, 4, pool="train").play(policy).result
    assert exported == (episode.steps, 0)


def test_the_command_writes_a_versioned_line_a_step(command, city, tmp_path):
    path = tmp_path / "new" / "chats.jsonl"
    result = command("chats", city, "--policy", "reference", "--episodes", 2, "--history", 1, "-o", path)
    assert (result.code, result.out) == (0, f"Wrote 6 chats to {path}.\n")
    chats = read(path)
    assert [(chat["seed"], chat["step"], len(chat["messages"])) for chat in chats[2:4]] == [
        (0, 2, 5),
        (1, 0, 3),
    ]
    about = {"format_version": 1, "task": "city", "policy": "reference", "privileged": True, "pool": "train"}
    assert about.items() <= chats[0].items()
    assert [path.name] == [file.name for file in path.parent.iterdir()]


def test_caravans_question_names_the_item_that_the_policy_placed(tmp_path):
    export_chats("reactive", "task_hard", tmp_path / "chats.jsonl", episodes=1)
    for chat in read(tmp_path / "chats.jsonl"):
        question, answer = (message["content"] for message in chat["messages"][-2:])
        assert f"Place now: {json.loads(answer)['item_id']} " in question


def test_illegal_steps_are_not_taught(city, tmp_path):
    def slips_once(observation):
        return observation.dispatch([9, 9] if observation.round_index == 1 else [1, 2])

    assert export_chats(slips_once, city, tmp_path / "chats.jsonl", episodes=1) == (2, 1)
    assert '\\"courier_count\\": 9' not in (tmp_path / "chats.jsonl").read_text()


def test_a_failure_keeps_the_old_file_and_the_episodes_so_far(city, tmp_path):
    path, steps = tmp_path / "chats.jsonl", iter(range(4))
    export_chats("noop", city, path, episodes=1)
    old = path.read_text()
    with pytest.raises(ZeroDivisionError):
        export_chats(lambda seen: (1 / (3 - next(steps)), seen.dispatch([1, 2]))[1], city, path, episodes=2)
    assert path.read_text() == old
    assert export_chats("noop", city, tmp_path / "chats.jsonl", episodes=2).chats == 6
    assert len(read(tmp_path / "chats.jsonl.partial")) == 3


@pytest.mark.parametrize("content", [b"day,units\n1,4\n", b'{"messages": []}\n', b"PK\x03\x04\xff"])
def test_a_file_of_another_kind_is_not_overwritten(city, tmp_path, content):
    (tmp_path / "out.jsonl").write_bytes(content)
    with pytest.raises(UsageError, match="not overwritten"):
        export_chats("noop", city, tmp_path / "out.jsonl", episodes=1)
    assert (tmp_path / "out.jsonl").read_bytes() == content


@pytest.mark.parametrize(
    ("changes", "fault"),
    [({"episodes": 0}, "episodes"), ({"history": -1}, "history"), ({"path": "."}, "write")],
)
def test_mistakes_are_named(city, tmp_path, changes, fault):
    with pytest.raises(UsageError, match=fault):
        export_chats("noop", city, **{"path": tmp_path / "chats.jsonl", **changes})


@pytest.mark.integration
def test_a_chat_is_what_the_llm_policy_sends_and_holds_no_fallback(server, network, tmp_path):
    server.script = ["{}", "{}", "pass"]
    assert export_chats(LlmPolicy, network, tmp_path / "chats.jsonl", episodes=1) == (2, 1)
    prompts = [chat["messages"][:-1] for chat in read(tmp_path / "chats.jsonl")]
    assert prompts == [request["messages"] for request in server.requests[:2]]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("\n", "holds no chats"),
        ('\n{"messages": [', "line 2 is not a chat"),
        ('{"format_version": 9}', "newer"),
    ],
)
def test_a_file_that_holds_no_chats_is_named(tmp_path, text, fault):
    (tmp_path / "chats.jsonl").write_text(text)
    with pytest.raises(UsageError, match=fault):
        read_chats(tmp_path / "chats.jsonl")


def test_a_decisions_reward_is_the_episode_with_that_answer_in_it(city, tmp_path):
    rounds = [{"orders": [1, 0]}, {"orders": [1, 2]}, {"orders": [1, 2]}]
    task = load_task(city).scenario.changed(rounds=rounds)
    export_chats("noop", task, tmp_path / "chats.jsonl", episodes=1, terse=True)
    rows = [read_chats(tmp_path / "chats.jsonl")[step] for step in (0, 1, 1, 1)]
    prompts, *columns = ([row[name] for row in rows] for name in ("prompt", "pool", "seed", "step"))
    two, three = (json.dumps({"moves": [["old_town", "harbour"]] * count}) for count in (2, 3))
    answers = [[{"role": "assistant", "content": text}] for text in (two, two, three, "pass")]
    # A busy round earns -2 before the move, which costs 2, and 24 after it. Over the cap, it costs 6.
    best, reactive = 8 - 2 + 24 + 24, 8 - 2 - 2 + 24
    results, penalties = [best, reactive, 8 - 2 - 6 - 2, 8 - 2 - 2], [0, 0, 5, 5]
    expected = [(x - reactive) / (best - reactive) - less for x, less in zip(results, penalties, strict=True)]
    assert DecisionReward("noop", task, penalty=5)(prompts, answers, *columns) == pytest.approx(expected)
    with pytest.raises(UsageError, match="not what reference meets"):
        DecisionReward("reference", task)(prompts, answers, *columns)
