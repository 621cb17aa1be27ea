import csv
import json
import shlex

import numpy as np
import pytest

import supplymind
from supplymind import UsageError
from supplymind.harness.commands.cli import main
from supplymind.harness.core import registry
from supplymind.harness.display.progress import ProgressBar
from supplymind_agents.learning import train
from supplymind_agents.learning.broker.picks import Picks
from supplymind_agents.learning.networks import Layers
from supplymind_agents.learning.policy import SHIPPED, Saved
from supplymind_agents.learning.seats import seat_for
from supplymind_agents.learning.seats.base import Setup
from tests.agents.learning.policies import lively
from tests.supplymind import talks
from tests.tasks import main_tasks

TASKS = [task for environment in registry.environments() for task in main_tasks(environment)]
RESTOCK = "cooperative_restock"
BRIEFLY = {"steps": 1, "envs": 8, "episodes": 1, "progress": False}


def weights_in(path):
    return Saved.read(path).weights


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 0}, "steps must be"),
        ({"episodes": -1}, "episodes must be"),
        ({"seed": -1}, "seed must be"),
        ({"start": "learned"}, "a policy for supplymind, not for fleetmind"),
        ({"start": "missing.npz"}, "cannot read missing.npz"),
        ({"learning_rat": 0.1}, "Did you mean 'learning_rate'"),
        ({"gamma": 1.5}, "gamma"),
        ({"envs": 12}, r"multiple of twins \(8\)"),
        ({"envs": 80_000, "rollout": 90_000}, "GB of observations"),
        ({"seat": "warehouse_0"}, "has one seat"),
        ({"imitate": "planner"}, "unknown fleetmind policy"),
        ({"task": ["easy_dispatch", "metro_dispatch"]}, "does not fit metro_dispatch"),
        ({"task": ["easy_dispatch", "task_easy"]}, "one environment"),
        ({"task": "task_easy", "twins": 2}, "equal length"),
        ({"task": RESTOCK, "seat": "warehouse_9"}, "unknown seat"),
        ({"task": RESTOCK, "seat": "warehouses", "imitate": "adaptive"}, "only the orchestrator's seat"),
        ({"task": RESTOCK, "seat": "central_depot", "start": "trained"}, "for the orchestrator's seat"),
        ({"task": RESTOCK, "seat": "warehouse_0", "partners": {"warehouse_0": "script"}}, "named twice"),
        ({"task": RESTOCK, "start": "learned", "imitate": "adaptive"}, "cannot say what a teacher"),
        ({"task": RESTOCK, "start": "trained", "memory": False}, "keeps its network"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        train(**{"task": "easy_dispatch"} | options, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["policy.npz", "curve.csv", "curve.png"])
def test_a_file_that_is_no_part_of_a_run_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(UsageError, match="already holds"):
        train("easy_dispatch", tmp_path)
    assert (tmp_path / name).read_bytes() == b"mine"


def test_a_run_of_a_newer_release_is_refused_and_kept(tmp_path):
    header = b'{"format": "supplymind run", "format_version": 3}'
    np.savez(tmp_path / "state.npz", header=np.frombuffer(header, np.uint8))
    before = (tmp_path / "state.npz").read_bytes()
    with pytest.raises(UsageError, match=r"state\.npz: format_version 3 needs a newer release"):
        train("easy_dispatch", tmp_path)
    assert (tmp_path / "state.npz").read_bytes() == before


@pytest.mark.integration
@pytest.mark.parametrize("task", TASKS)
def test_every_task_trains(task, tmp_path):
    run = train(task, tmp_path, **BRIEFLY)
    before, after = weights_in(tmp_path / "checkpoints" / "step_0.npz"), weights_in(tmp_path / "policy.npz")
    unchanged = {name for name in before if (before[name] == after[name]).all()}
    assert unchanged <= {"value_bias"}  # twins' advantages sum to 0, and so does its first gradient
    assert supplymind.Episode(task, pool="eval").play(run.policy).result == run.curve[-1].result


@pytest.mark.integration
def test_the_command_learns_and_says_what_to_do_next(tmp_path, monkeypatch, capsys):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    monkeypatch.chdir(tmp_path)
    options = "--imitate adaptive --imitation-steps 15000 --steps 1 --envs 16 --checkpoints 2 --episodes 8"
    with pytest.raises(SystemExit) as stopped:
        main(["train", "scarcity_negotiation", *shlex.split(options)])
    assert stopped.value.code == 0
    printed, folder = capsys.readouterr(), tmp_path / "runs" / "scarcity_negotiation"
    assert "--policy runs/scarcity_negotiation/policy.npz" in printed.out
    assert printed.err.count("on eval") == 3
    rows = list(csv.DictReader((folder / "curve.csv").read_text().splitlines()))
    assert float(rows[-1]["normalized"]) > 0.3 > float(rows[0]["normalized"])
    assert {path.name for path in (folder / "checkpoints").iterdir()} == {
        f"step_{r['steps']}.npz" for r in rows
    }
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    logs = EventAccumulator(str(folder / "tensorboard")).Reload()
    logged = [(event.step, event.value) for event in logs.Scalars("eval/result")]
    assert logged == [(int(row["steps"]), pytest.approx(float(row["result"]))) for row in rows]
    assert len(logs.Scalars("train/imitation_loss")) == 32 and len(logs.Scalars("train/approx_kl")) == 1


@pytest.mark.integration
@pytest.mark.parametrize(
    ("task", "options"),
    [
        (RESTOCK, {"imitate": "reactive", "imitation_steps": 240, "steps": 80}),
        (RESTOCK, {"seat": "warehouses", "memory": True, "steps": 320}),
        ("easy_dispatch", {"steps": 320}),
    ],
)
def test_an_interrupted_run_ends_as_an_unbroken_one_does(task, options, tmp_path, monkeypatch):
    options = BRIEFLY | {"rollout": 10, "checkpoints": 2} | options
    whole = train(task, tmp_path / "whole", **options)
    updates = []

    def advance(bar):
        updates.append(bar)
        if len(updates) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(ProgressBar, "advance", advance)
    with pytest.raises(KeyboardInterrupt):
        train(task, tmp_path / "broken", **options)
    for _ in range(2):  # the second finds nothing left to do
        resumed = train(task, tmp_path / "broken", **options)
    assert len(updates) == 5
    np.testing.assert_equal(weights_in(resumed.policy), weights_in(whole.policy))
    assert [point.result for point in resumed.curve] == [point.result for point in whole.curve]
    with pytest.raises(UsageError, match=r"other settings \(gamma, seed\)"):
        train(task, tmp_path / "broken", seed=1, gamma=0.5, **options)


@pytest.mark.integration
@pytest.mark.parametrize("start", ["learned", "trained"])
def test_a_run_can_start_from_a_shipped_policy_on_another_network(start, tmp_path):
    run = train("crisis_coalition", tmp_path, start=start, **BRIEFLY)
    assert run.curve[0].result == supplymind.Episode("crisis_coalition", pool="eval").play(start).result


@pytest.mark.integration
@pytest.mark.parametrize(
    "options",
    [
        {"start": "trained", "imitate": "informed", "imitation_steps": 1},
        {"start": "learned"},
        {
            "seat": "warehouses",
            "imitate": "script",
            "imitation_steps": 1,
            "partners": {"central_orchestrator": "adaptive"},
        },
        {"seat": "central_depot", "memory": True, "partners": {"central_orchestrator": "adaptive"}},
    ],
    ids=["trained", "learned", "warehouses", "depot"],
)
def test_every_seat_trains_with_talks(options, tmp_path):
    run = train(talks.lively(rounds=4), tmp_path, checkpoints=1, **BRIEFLY | options)
    before, after = weights_in(tmp_path / "checkpoints" / "step_0.npz"), weights_in(tmp_path / "policy.npz")
    assert all(np.isfinite(after[name]).all() for name in after) and run.curve[-1].training_reward
    assert any((before[name] != after[name]).any() for name in before)
    assert ("talk_weight" in after) == (options.get("start") == "trained")


@pytest.mark.integration
def test_twins_share_their_luck_only_at_the_same_step_of_a_round():
    from supplymind_agents.learning.ppo import _shared

    task = supplymind.load_task(talks.quiet(rounds=2))
    seat = seat_for(task.scenario, lively(task.scenario, network="talking broker").design)
    env = seat.vector_env(
        Setup(task, seat.params.changed({"envs": 2, "twins": 2}), ["central_orchestrator"], {}, "local"), seat
    )
    env.reset(0)
    moments, ends = [], []
    for goes_on in [True, False], [False, False], [False, False]:  # the first takes two turns in round 0
        actions = np.tile(env.head._no_picks.words, (2, 1))
        Picks(actions.ravel()).across("talk", 2)["goes_on"] = goes_on
        moments.append(env.moments())
        ends.append(env.step(actions)[1].tolist())
    assert ends == [[False, False], [False, True], [True, True]] and moments[2][1] == -1
    advantages = np.array([[1.0, 3], [7, 10], [20, 0]])[..., None]
    assert _shared(advantages, np.array(moments))[..., 0].tolist() == [[2, 2], [7, 15], [15, 0]]
    assert len(env.totals) == 2 and env.moments()[0] == env.moments()[1]


@pytest.mark.integration
def test_an_unfinished_run_of_format_1_goes_on_with_its_own_network(tmp_path):
    weights = weights_in(SHIPPED["learned"])
    settings = {"steps": 5120, "seed": 0, "start": None, "checkpoints": 2, "episodes": 1}
    header = {
        "format": "supplymind run",
        "format_version": 1,
        "settings": settings | {"scenario": supplymind.load_task(RESTOCK).scenario.fingerprint()},
        "curve": [[0, 1.0, None, 5.0, 6.0, 0.1], [2560, 2.0, 4.0, 7.0, 6.0, 0.2]],
    }
    np.savez(tmp_path / "state.npz", header=np.frombuffer(json.dumps(header).encode(), np.uint8), **weights)
    run = train(RESTOCK, tmp_path, steps=5120, checkpoints=2, episodes=1, progress=False)
    assert [(point.steps, point.result) for point in run.curve][:2] == [(0, 5.0), (2560, 7.0)]
    assert run.curve[2].steps == 5120 and weights_in(tmp_path / "policy.npz").keys() == weights.keys()


@pytest.mark.integration
def test_a_suite_trains_on_each_of_its_tasks(tmp_path, monkeypatch):
    from supplymind_agents.learning.ppo import Learner

    met, update = [], Learner.update
    monkeypatch.setattr(Learner, "update", lambda *given: met.append(given[1].setup.task) or update(*given))
    tasks = supplymind.load_tasks("known_partners")
    train("known_partners", tmp_path, **BRIEFLY | {"rollout": 2, "steps": 16 * len(tasks), "checkpoints": 1})
    assert met == tasks


@pytest.mark.integration
@pytest.mark.parametrize(("task", "teacher"), [("easy_dispatch", "adaptive"), ("task_medium", "reactive")])
def test_imitation_alone_teaches_a_sibling_with_a_memory(task, teacher, tmp_path):
    options = {
        "imitation_steps": 1500,
        "steps": 0,
        "batch": 128,
        "rollout": 8,
        "checkpoints": 1,
        "episodes": 4,
    }
    run = train(task, tmp_path, imitate=teacher, memory=True, **BRIEFLY | options)
    first, last = run.curve
    if teacher == "reactive":  # on the task's one case
        assert last.result == last.reactive != first.result
    else:
        assert last.result > first.result


@pytest.mark.integration
def test_ppo_teaches_the_depot_what_pays_it_among_a_partner(tmp_path):
    """It earns the book price of what it ships, and pays more than that for what it procures."""

    def buyer(observation):
        return {"central_procurements": [{"sku": "insulin_pack", "units": 2}]}

    options = {"seat": "central_depot", "partners": {"central_orchestrator": buyer}}
    lessons = {"imitate": "script", "imitation_steps": 400, "steps": 6000, "noise": 1, "learning_rate": 3e-3}
    run = train(RESTOCK, tmp_path, **options, **BRIEFLY | lessons, checkpoints=1)
    assert run.curve[-1].result > run.curve[-1].reactive + 300
    assert supplymind.Episode(RESTOCK, pool="eval", **options).play(run.policy).result == run.curve[-1].result


@pytest.mark.integration
@pytest.mark.parametrize(("task", "role"), [(RESTOCK, None), (RESTOCK, "warehouse"), ("task_easy", None)])
def test_numpy_plays_step_by_step_what_pytorch_learns_from_at_once(task, role):
    import torch

    from supplymind_agents.learning.ppo import Learner, _TorchLayers

    saved, task = lively(task, role=role), supplymind.load_task(task)
    seat = seat_for(saved.scenario, saved.design)
    seats = {"orchestrator": ["central_orchestrator"], "warehouse": ["warehouse_1", "warehouse_3"]}
    params = seat.params.changed({"envs": 2 * seat.params.twins, "rollout": 60})  # episodes end within it
    env = seat.vector_env(Setup(task, params, seats.get(saved.design.role, []), {}, "local"), seat)
    learner = Learner(saved.weights, {}, 1)
    learner.restart(0)
    env.reset(0)

    with torch.no_grad():
        seen, *_, kept, _ = learner._play(env, imitates=False, follows=False)
        layers = _TorchLayers(learner._weights, None, torch.as_tensor(kept))
        expected = env.network(layers, seen.observations.reshape(60 * env.rows, -1))[0].numpy()
    layers = Layers(saved.weights)
    for step in range(60):
        layers.memory = layers.memory if kept[step, 0] else None
        found = env.network(layers, seen.observations[step, :1])[0]
        np.testing.assert_allclose(found[0], expected[step * env.rows], atol=2e-3)
    assert not kept[1:, 0].all()
    first, second = seen.observations[0].reshape(2, params.twins, -1)
    assert (first == first[0]).all() and (second == second[0]).all()
    assert (first != second).any() or task.name == "task_easy"  # which has one case


@pytest.mark.integration
def test_ppos_objective_and_advantages_by_hand():
    from supplymind_agents.learning.ppo import _advantages, _clipped

    params = seat_for(supplymind.load_task(RESTOCK).scenario).params.changed(
        {"gamma": 0.5, "gae_lambda": 0.5, "clip": 0.2}
    )
    rewards, values, kepts = np.array([[1.0, 2, 4], [2, 6, 1], [1, 1, 0]])[:, :, None]
    advantages = _advantages(params, rewards, values, kepts, np.array([8.0]), np.array([1.0]))
    assert advantages.ravel().tolist() == [2 + 0.25 * -4, -4, 7]  # the second step ends an episode
    pulls, _ = _clipped(params, np.log([1.1, 1.3, 1.3, 0.7]), np.zeros(4), np.array([3.0, 3, 1, 1]))
    assert pulls == pytest.approx([1.1, 0, -1.3, 0])
