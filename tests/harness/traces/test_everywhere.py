"""Every environment records, from every way of playing it."""

import copy
import json
import pickle
from importlib import import_module

import gymnasium
import pytest

from supplymind import Episode, Trace, UsageError, load_traces
from supplymind.harness.traces import recorder

TASKS = {"supplymind": "cooperative_restock", "fleetmind": "hard_dispatch", "caravan": "task_expert"}
IDS = {"supplymind": "SupplyMind-v0", "fleetmind": "Fleetmind-v0", "caravan": "Caravan-v0"}
everywhere = pytest.mark.parametrize("name", TASKS)


def gym_env(name, **options):
    return gymnasium.make(f"{name}:{IDS[name]}", task=TASKS[name], **options)


def play(env, seed, steps=1000):
    env.reset(seed=seed)
    env.action_space.seed(seed)
    seen, done = [], False
    while not done and len(seen) < steps:
        observation, reward, done, *_ = env.step(env.action_space.sample())
        seen.append((observation.tolist(), reward))
    return seen


@everywhere
def test_an_episode_replays_and_forks(name, tmp_path):
    episode = Episode(TASKS[name], 4, trace=tmp_path / "a.jsonl")
    rewards = [step.reward for step in episode.rollout("random")]
    trace = Trace.load(tmp_path / "a.jsonl")
    assert [line["reward"] for line in trace.rounds] == rewards
    assert trace.replay() is None
    assert trace.fork(3, policy="random").trace.rounds == trace.rounds
    assert trace.fork(3, policy="noop").total_reward != episode.total_reward


@everywhere
def test_a_gymnasium_env_plays_the_same_while_it_records(name, tmp_path):
    seen = play(gym_env(name, trace=tmp_path), 5)
    assert seen == play(gym_env(name), 5)
    (trace,) = load_traces(tmp_path)
    assert (trace.seed, trace.finished) == (5, True)
    assert [line["reward"] for line in trace.rounds] == [reward for _, reward in seen]
    assert trace.replay() is None


@everywhere
def test_an_aec_env_records_up_to_its_limit(name, tmp_path):
    env = import_module(name).env(task=TASKS[name], max_cycles=3, trace=tmp_path / "a.jsonl")
    env.reset(seed=1)
    for agent in env.agent_iter():
        env.action_space(agent).seed(2)
        env.step(None if env.last()[3] else env.action_space(agent).sample())
    trace = Trace.load(tmp_path / "a.jsonl")
    assert (len(trace.rounds), trace.finished, trace.replay()) == (3, False, None)
    assert env.unwrapped.trace.rounds == trace.rounds


def test_each_episode_of_an_env_gets_a_file_of_its_own(tmp_path):
    env = gym_env("fleetmind", trace=tmp_path)
    for each in (env, pickle.loads(pickle.dumps(env))):
        each.reset(seed=9)  # no step follows
        play(each, 1)
        play(each, 1, steps=2)
        each.reset()
        assert len(each.unwrapped.trace.rounds) == 2
        each.close()
    assert [trace.finished for trace in load_traces(tmp_path)] == [True, False, True, False]


def test_a_named_file_is_replaced_by_a_new_run_and_not_by_a_later_episode(tmp_path):
    play(gym_env("fleetmind", trace=tmp_path / "a.jsonl"), 1)
    env = gym_env("fleetmind", trace=tmp_path / "a.jsonl")
    play(env, 2)
    play(env, 3)
    assert {trace.path.name: trace.seed for trace in load_traces(tmp_path)} == {"a.jsonl": 2, "a-2.jsonl": 3}
    with pytest.raises(UsageError, match="an earlier run's episodes"):
        gym_env("fleetmind", trace=tmp_path / "a.jsonl")


@everywhere
def test_a_copy_records_on_without_touching_the_file(name, tmp_path):
    episode = Episode(TASKS[name], trace=tmp_path / "a.jsonl")
    next(episode.rollout("random"))
    twins = [copy.copy(episode), pickle.loads(pickle.dumps(episode))]
    for each in (*twins, episode):
        each.play("noop")
    assert all(twin.trace.rounds == Trace.load(tmp_path / "a.jsonl").rounds for twin in twins)


def test_asking_for_a_trace_that_was_not_recorded_says_how_to_record():
    for played in (Episode("task_easy"), gym_env("caravan").unwrapped):
        with pytest.raises(UsageError, match="trace=True"):
            _ = played.trace


@everywhere
def test_a_live_frame_has_the_public_fields_of_a_trace_and_no_others(name):
    episode = Episode(TASKS[name], trace=True)
    frames = [recorder.frame(episode.game), recorder.frame(episode.play("random").game)]
    trace = episode.trace
    for frame in frames:
        assert frame.keys() == trace.header["public"].keys() | trace.rounds[0]["public"].keys()
        text = json.dumps(frame, allow_nan=False)
        assert not [key for key in trace.header["hidden"] | trace.rounds[0]["hidden"] if f'"{key}"' in text]


def test_a_notebook_shows_episodes_grades_and_traces_with_names_as_text():
    scenario = Episode("easy_dispatch").task.scenario.changed(name="<script>x</script>")
    episode = Episode(scenario, trace=True).play("reactive")
    for shown in (episode, episode.trace, episode.trace.report()):
        assert "<script" not in shown._repr_html_()
        assert "script&" in shown._repr_html_()
    assert "data:image/png" in episode._repr_html_()
    assert "normalized 0.000" in episode.grade()._repr_html_()


def test_a_report_marks_a_privileged_policy():
    trace = Episode("easy_dispatch", trace=True).play("noop").trace.fork(2, policy="reference").trace
    assert '"policies":["noop","reference (privileged)"]' in trace.report().html
