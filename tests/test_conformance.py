"""What every registered environment promises, on every one of its tasks."""

import ast
import copy
import json
import os
import pickle
import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from itertools import islice
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test

from supplymind import Episode, evaluate, load_task
from supplymind.harness.core import registry
from supplymind.harness.errors import ActionError, UsageError
from tests.tasks import WITH_TALKS, main_tasks

ROOT = Path(__file__).parent.parent
ENVIRONMENTS = {environment.name: environment for environment in registry.environments()}
HOME = {task: name for name, environment in ENVIRONMENTS.items() for task in main_tasks(environment)}
HOME |= dict.fromkeys(WITH_TALKS, "supplymind")
LARGE_TASKS = {"national_network", "metro_dispatch", *WITH_TALKS}
TOO_SLOW_TO_PLAN = {"national_network"}

every_environment = pytest.mark.parametrize("name", ENVIRONMENTS)
every_task = pytest.mark.parametrize(
    "task", [pytest.param(task, marks=[pytest.mark.integration] * (task in LARGE_TASKS)) for task in HOME]
)


def env_id(name):
    module = import_module(name)
    assert callable(module.parallel_env)
    return next(known for known in gymnasium.registry if known.lower() == f"{name}-v0")


def make(task, **options):
    return gymnasium.make(f"{HOME[task]}:{env_id(HOME[task])}", task=task, **options)


def transcript(episode, policy="reactive", steps=None):
    """As strict JSON, which is what a server sends."""
    return [
        json.dumps(
            [step.observation.model_dump(mode="json"), step.reward, step.done, step.info], allow_nan=False
        )
        for step in islice(episode.rollout(policy), steps)
    ]


def play_out(env, info, seed=0):
    """Random legal actions to the end; returns every step."""
    space = copy.deepcopy(env.action_space)
    space.seed(seed)
    steps = [env.step(space.sample(info.get("action_mask")))]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(space.sample(steps[-1][4].get("action_mask"))))
    return steps


def python(code, **variables):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, check=True
    ).stdout


@every_task
@pytest.mark.parametrize("policy", ["noop", "random", "reactive"])
def test_a_simple_policy_plays_to_a_grade(task, policy):
    episode = Episode(task, seed=3)
    model = episode.task.environment.observation_model
    steps = list(episode.rollout(policy))
    assert [step.done for step in steps] == [False] * (len(steps) - 1) + [True]
    assert all(type(step.reward) is float and type(step.observation) is model for step in steps)
    assert model.model_validate_json(episode.observation.model_dump_json()) == episode.observation
    metrics = episode.game.metrics()
    assert metrics["illegal_entries"] >= 0
    assert not np.isinf(list(metrics.values())).any()  # NaN stands for a rate of nothing
    if task in TOO_SLOW_TO_PLAN:
        assert episode.case.anchors, "build this task's bank"
    grade = episode.grade()
    assert 0 <= grade.score <= 1
    assert grade.raw_reward <= grade.target_reward + 1e-6
    if policy == "reactive":
        assert grade.raw_reward == pytest.approx(grade.baseline_reward)


@pytest.mark.integration
@pytest.mark.parametrize("task", [task for task in HOME if task not in TOO_SLOW_TO_PLAN])
def test_the_reference_earns_the_stored_target_legally(task):
    episode = Episode(task, seed=3).play("reference")
    assert episode.grade().normalized == 1
    assert episode.game.metrics()["illegal_entries"] == 0


@every_task
def test_the_banks_are_current_and_apart(task):
    loaded = load_task(task)
    assert loaded.bank, f"run: supplymind banks {task}"
    seeds = [[seed for seed, _, _ in loaded.bank.pools[pool]] for pool in ("eval", "test")]
    assert tuple(map(len, seeds)) == tuple(loaded.environment.bank_sizes(loaded.scenario))
    assert len({*seeds[0], *seeds[1]}) == len(seeds[0]) + len(seeds[1])


@every_task
def test_copies_of_an_episode_go_on_identically(task):
    episode = Episode(task, seed=1)
    transcript(episode, "random", steps=2)
    copies = [copy.copy(episode), copy.deepcopy(episode), pickle.loads(pickle.dumps(episode))]
    expected = transcript(episode, steps=5)
    assert [transcript(twin, steps=5) for twin in copies] == [expected] * 3


@every_task
def test_malformed_actions_change_nothing(task):
    episode, untouched = Episode(task), Episode(task)
    field = next(iter(episode.task.environment.action_model.model_fields))
    for action in None, "wait", 3, [], {"no_such_field": 1}, {field: float("nan")}:
        with pytest.raises(ActionError, match="malformed action"):
            episode.step(action)
    assert transcript(episode, steps=3) == transcript(untouched, steps=3)


@every_environment
def test_a_step_after_the_end_changes_nothing(name):
    environment = ENVIRONMENTS[name]
    episode = Episode(environment.default_task)
    action = environment.policies["noop"](episode.observation)
    before = (episode.play("reactive").grade(), episode.observation)
    step = episode.step(action)
    assert (step.reward, step.done) == (0, True)
    assert (episode.grade(), episode.game.observe()) == before


@every_environment
def test_an_evaluation_plays_the_episodes_that_a_user_would(name):
    task = ENVIRONMENTS[name].default_task
    rows = evaluate("random", task, episodes=2, seed=4, workers=1, progress=False).episodes.to_dict("records")
    for row, seed in zip(rows, (4, 5), strict=True):
        episode = Episode(task, seed).play("random")
        expected = {"score": episode.grade().score, **episode.game.metrics()}
        assert episode.game.public_seed == seed
        assert {name: row[name] for name in expected} == pytest.approx(expected, nan_ok=True)


@every_environment
def test_rendering_follows_the_game(name):
    episode = Episode(ENVIRONMENTS[name].default_task)
    text, image = episode.render(), episode.render("rgb_array")
    transcript(episode, steps=1)
    later = episode.render("rgb_array")
    assert (later.dtype, later.shape) == (np.uint8, (*image.shape[:2], 3))
    assert episode.render() != text
    assert (later != image).any()


@pytest.mark.integration
def test_a_seed_gives_the_same_episode_in_another_process():
    code = f"""
from supplymind import Episode
for task in {list(HOME)}:
    for step in Episode(task, 7, pool="train").rollout("random"):
        print(ascii(step.observation.model_dump_json()), step.reward)
"""
    first = python(code, PYTHONHASHSEED="1")
    assert first.count("\n") > len(HOME)
    assert first == python(code, PYTHONHASHSEED="2")


@every_task
@pytest.mark.filterwarnings("error::UserWarning")
def test_gymnasiums_checks(task):
    check_env(make(task).unwrapped, skip_render_check=True)


@every_task
@pytest.mark.filterwarnings("ignore::UserWarning")  # advice on naming agents and sharing spaces
def test_pettingzoos_checks(task):
    module = import_module(HOME[task])
    parallel_api_test(module.parallel_env(task=task), num_cycles=70)
    parallel_seed_test(lambda: module.parallel_env(task=task), num_cycles=10)
    api_test(module.env(task=task), num_cycles=20)


@every_environment
@pytest.mark.parametrize("kind", ["parallel", "aec"])
def test_pettingzoo_makes_it_by_id(name, kind, capsys):
    env = pettingzoo.make(kind, env_id(name), max_cycles=2, render_mode="human")
    env.reset(seed=0, options={"unheard_of": 1})
    env.render()
    assert env.state() in env.state_space
    assert env.unwrapped.game.render_text() in capsys.readouterr().out


@every_task
def test_array_steps_keep_their_shape_and_copies_go_on_identically(task):
    env = make(task)
    _, info = env.reset(seed=5)
    info = env.step(env.action_space.sample(info.get("action_mask")))[4]
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    steps = play_out(env, info)
    shapes = {key: np.shape(value) for key, value in env.reset()[1].items()}
    for observation, reward, terminated, truncated, step_info in steps:
        assert observation in env.observation_space
        assert (type(reward), type(terminated), type(truncated)) == (float, bool, bool)
        assert {key: np.shape(value) for key, value in step_info.items()} == shapes
    assert all(data_equivalence(play_out(twin, info), steps, exact=True) for twin in twins)


@every_environment
def test_an_envs_result_survives_its_reset(name):
    task = ENVIRONMENTS[name].default_task
    env = make(task, pool="test").unwrapped
    _, info = env.reset(seed=9)
    assert env.game.case_seed == Episode(task, 9).case.seed
    assert env.last_result is None
    with pytest.raises(UsageError):
        env.grade()
    play_out(env, info)
    result, grade = env.last_result, env.grade()
    env.reset()
    assert {"raw_reward", "illegal_entries"} <= set(result)
    assert (env.last_result, env.grade()) == (result, grade)


@every_environment
def test_an_env_refuses_what_it_cannot_use(name):
    task = ENVIRONMENTS[name].default_task
    foreign = next(task for task in HOME if HOME[task] != name)
    for options in {"task": foreign}, {"pool": "tests"}, {"render_mode": "film"}, {"max_cycles": 0}:
        with pytest.raises(UsageError):
            import_module(name).parallel_env(**options)
    env = make(task)
    env.reset(seed=0)
    before = env.unwrapped.game.observe()
    for action in None, "wait", np.full(env.action_space.shape, np.nan):
        with pytest.raises(ActionError):
            env.step(action)
    assert env.unwrapped.game.observe() == before


ROOMS = "scenario generator rules views game envs baseline reference rendering recorder wire environment"


@every_environment
def test_environments_have_the_same_rooms_names_and_headings(name):
    module, environment = import_module(name), ENVIRONMENTS[name]
    floors = [str(environment.folder / floor) for floor in ("", "game", "display")]
    assert set(ROOMS.split()) <= {room.name for room in pkgutil.iter_modules(floors)}
    models = environment.scenario_model, environment.observation_model, environment.action_model
    names = "Scenario", "Observation", environment.action_model.__name__
    assert {*names, "env", "parallel_env"} <= set(module.__all__)
    assert tuple(getattr(module, each) for each in names) == models
    page = (ROOT / "docs" / "reference" / f"{name}.md").read_text(encoding="utf-8")
    assert re.findall("^## (.*)", page, re.M) == [
        "Description",
        "Observation",
        "Action",
        "Reward",
        "Arguments",
    ]


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer(module):
    return "harness" if f"{module}.".startswith("supplymind.harness.") else module.split(".")[0]


@every_environment
def test_imports_point_one_way(name):
    ours = {*ENVIRONMENTS, "supplymind_agents", "harness"}
    for path in (ROOT / name).rglob("*.py"):
        own = layer(".".join(path.relative_to(ROOT).parts))
        assert set(map(layer, imported_modules(path))) & ours <= {own, "harness"}, path


@pytest.mark.parametrize("name", [name for name in ENVIRONMENTS if name != registry.DISTRIBUTION])
def test_importing_one_environment_loads_nothing_heavy_or_foreign(name):
    loaded = python(f"import sys, {name}; {name}.parallel_env().reset(); print(*sys.modules)").split()
    assert not {"numba", "matplotlib", "pandas", "scipy"} & set(loaded)
    others = {module for module in loaded if layer(module) in ENVIRONMENTS and layer(module) != name}
    assert others == {"supplymind"}
