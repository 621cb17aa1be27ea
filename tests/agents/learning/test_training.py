import csv

import numpy as np
import pytest

import supplymind
from supplymind import UsageError
from supplymind.harness.commands.cli import main
from supplymind.harness.core import registry
from supplymind.harness.display.progress import ProgressBar
from supplymind_agents.learning import train
from supplymind_agents.learning.networks import Layers, new_weights
from supplymind_agents.learning.policy import Saved
from supplymind_agents.learning.seats import seat_for
from tests.tasks import main_tasks

TASKS = [task for environment in registry.environments() for task in main_tasks(environment)]
BRIEFLY = {"steps": 1, "episodes": 1, "progress": False}


def weights_in(path):
    return Saved.read(path).weights


def small_learner(task):
    from supplymind_agents.learning.ppo import Learner

    task = supplymind.load_task(task)
    seat = seat_for(task.scenario)
    seat.recipe = seat.recipe._replace(envs=2 * seat.recipe.twins, batch=seat.recipe.rollout)
    return seat, Learner(seat, task, new_weights(seat.network, seat.features, 0), [0.0, 9.0], 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 0}, "steps must be"),
        ({"episodes": -1}, "episodes must be"),
        ({"seed": -1}, "seed must be"),
        ({"start": "learned"}, "a policy for supplymind, not for fleetmind"),
        ({"start": "missing.npz"}, "cannot read missing.npz"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        train("easy_dispatch", tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_policy_that_is_no_part_of_a_run_is_not_overwritten(tmp_path):
    (tmp_path / "policy.npz").write_bytes(b"mine")
    with pytest.raises(UsageError, match="already holds"):
        train("easy_dispatch", tmp_path)
    assert (tmp_path / "policy.npz").read_bytes() == b"mine"


def test_a_run_of_a_newer_release_is_refused_and_kept(tmp_path):
    header = b'{"format": "supplymind run", "format_version": 2}'
    np.savez(tmp_path / "state.npz", header=np.frombuffer(header, np.uint8))
    before = (tmp_path / "state.npz").read_bytes()
    with pytest.raises(UsageError, match=r"state\.npz: format_version 2 needs a newer release"):
        train("easy_dispatch", tmp_path)
    assert (tmp_path / "state.npz").read_bytes() == before


@pytest.mark.integration
@pytest.mark.parametrize("task", TASKS)
def test_every_task_trains(task, tmp_path):
    run = train(task, tmp_path, **BRIEFLY)
    before, after = weights_in(tmp_path / "checkpoints" / "step_0.npz"), weights_in(tmp_path / "policy.npz")
    assert all((before[name] != after[name]).any() for name in before)
    assert supplymind.Episode(task, pool="eval").play(run.policy).result == run.curve[-1].result


@pytest.mark.integration
def test_the_command_learns_and_says_what_to_do_next(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stopped:
        main(["train", "scarcity_negotiation", "--steps", "200000", "--checkpoints", "2", "--episodes", "8"])
    assert stopped.value.code == 0
    printed, folder = capsys.readouterr(), tmp_path / "runs" / "scarcity_negotiation"
    assert "--policy runs/scarcity_negotiation/policy.npz" in printed.out
    assert printed.err.count("on eval") == 3
    rows = list(csv.DictReader((folder / "curve.csv").read_text().splitlines()))
    assert float(rows[-1]["normalized"]) > float(rows[0]["normalized"]) + 0.2
    assert {path.name for path in (folder / "checkpoints").iterdir()} == {
        f"step_{r['steps']}.npz" for r in rows
    }
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.integration
@pytest.mark.parametrize("task", ["cooperative_restock", "easy_dispatch"])
def test_an_interrupted_run_ends_as_an_unbroken_one_does(task, tmp_path, monkeypatch):
    recipe = seat_for(supplymind.load_task(task).scenario).recipe
    options = BRIEFLY | {"steps": 4 * recipe.envs * recipe.rollout, "checkpoints": 2}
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
    with pytest.raises(UsageError, match=r"other settings \(seed\)"):
        train(task, tmp_path / "broken", seed=1, **options)


@pytest.mark.integration
def test_a_run_can_start_from_the_shipped_policy_on_another_network(tmp_path):
    run = train("crisis_coalition", tmp_path, start="learned", **BRIEFLY)
    assert run.curve[0].result == supplymind.Episode("crisis_coalition", pool="eval").play("learned").result


@pytest.mark.integration
@pytest.mark.parametrize("task", ["cooperative_restock", "metro_dispatch"])
def test_numpy_plays_what_pytorch_trained_and_twins_share_their_case(task):
    seat, learner = small_learner(task)
    learner.learn(range(1), 2, 0, lambda: None)
    observations = learner._env.reset()
    expected, _ = learner._model.predict(observations, deterministic=True)
    found, _ = seat.network(Layers(learner.weights), observations)
    np.testing.assert_allclose(np.clip(found, -1, 1), expected, atol=1e-5)
    first, second = observations.reshape(2, seat.recipe.twins, -1)
    assert (first == first[0]).all() and (second == second[0]).all() and (first != second).any()
