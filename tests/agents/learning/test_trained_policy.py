import copy
import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import supplymind
from supplymind import UsageError
from supplymind.game.views.arrays.flows import LEVERS
from supplymind.game.views.arrays.observations import FEATURES
from supplymind.harness.core import registry
from supplymind.harness.core.policies import policy_fingerprint
from supplymind.harness.evaluation.jobs import Player
from supplymind_agents.learning import Learned, archives
from supplymind_agents.learning.networks import Layers
from supplymind_agents.learning.policy import SHIPPED
from supplymind_agents.learning.seats import first_design, seat_for
from tests.agents.learning.policies import lively, saved_file
from tests.supplymind.tables import busy
from tests.tasks import main_tasks

TASKS = [task for environment in registry.environments() for task in main_tasks(environment)]
TASKS = [task for task in TASKS if task != "open_bargaining"]


@pytest.mark.parametrize("task", [*TASKS, busy(switches={"budget": False})], ids=[*TASKS, "no budget"])
def test_a_seat_sees_and_decodes_as_the_env_does(task):
    scenario = supplymind.load_task(task).scenario
    seat = seat_for(scenario, first_design(scenario.environment))
    env = gymnasium.make(getattr(seat, "env_id", "SupplyMind-v0"), task=task).unwrapped
    env.action_space.seed(0)
    for seed in 3, 4:  # a seat can be used again
        (shown, info), done, steps = env.reset(seed=seed), False, 0
        while not done and steps < 20:
            seen, mask = seat.observe(env.game.observe()), info.get("action_mask")
            np.testing.assert_array_equal(seen.observations, [shown])
            np.testing.assert_array_equal(seen.masks, None if mask is None else [mask])
            action = np.asarray(env.action_space.sample(mask))
            typed = seat.decode(action[None])
            if scenario.environment != "supplymind":
                encoded, is_exact = seat.encode(env.game, typed)
                assert is_exact and seat.decode(np.array([encoded])) == typed
            typed_reward, _ = copy.deepcopy(env.game).step(typed)
            shown, reward, done, _, info = env.step(action)
            assert typed_reward == pytest.approx(reward)
            steps += 1


@pytest.mark.parametrize("task", ["crisis_coalition", "hard_dispatch", "metro_dispatch", "task_expert"])
def test_a_saved_file_is_a_policy_that_plays_legally(task, tmp_path):
    episode = supplymind.Episode(task, pool="train").play(saved_file(tmp_path, task))
    assert episode.result != supplymind.Episode(task, pool="train").play("noop").result
    assert task == "task_expert" or episode.game.metrics()["illegal_entries"] == 0  # a full floor must pass


def test_a_caravan_policy_keeps_off_another_chassis(tmp_path):
    wider = supplymind.load_task("task_expert").scenario.changed(chassis={"arch_depth": 3, "arch_length": 6})
    episode = supplymind.Episode(wider, pool="train")
    assert not any("invalid_reason" in s.info for s in episode.rollout(saved_file(tmp_path, "task_expert")))


def test_a_policy_object_plays_as_its_file_does(tmp_path):
    path = saved_file(tmp_path)
    policy = Learned(path)
    for seed in range(2):
        by_object, by_file = (supplymind.Episode("easy_dispatch", seed).play(each) for each in (policy, path))
        assert by_object.observation == by_file.observation
    with pytest.raises(UsageError, match="a policy for fleetmind, and cannot play from caravan"):
        policy(supplymind.Episode("task_easy").observation)
    with pytest.raises(UsageError, match=r"cannot play from builtins\.dict"):
        policy(supplymind.Episode("easy_dispatch").observation.model_dump())


def test_the_shelf_network_treats_sites_alike():
    saved, order = lively(busy(), network="shelves"), [2, 0, 3, 1]
    network = seat_for(saved.scenario, saved.design).network

    def reordered(vector, parts):
        start, shelves = parts.size(0, 2), len(vector) - 8 * parts.shelf
        by_site = (part.reshape(4, -1)[order].ravel() for part in (vector[start:shelves], vector[shelves:]))
        return np.concatenate([vector[:start], *by_site])

    observation = np.random.default_rng(0).random(FEATURES.size(4, 2))
    actions, values = network(
        Layers(saved.weights), np.stack([observation, reordered(observation, FEATURES)])
    )
    assert actions[1] == pytest.approx(reordered(actions[0], LEVERS))
    assert actions[1] != pytest.approx(actions[0])
    assert values[1] == pytest.approx(values[0])


@pytest.mark.parametrize(
    ("trained", "played", "message"),
    [
        ("easy_dispatch", "task_easy", "a policy for fleetmind, not for caravan"),
        ("easy_dispatch", "metro_dispatch", "does not fit metro_dispatch: zones"),
        ("task_easy", "task_hard", "does not fit task_hard: unknown items"),
        ("task_hard", "task_expert", "does not fit task_expert"),
    ],
)
def test_a_policy_for_another_task_is_refused(trained, played, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        supplymind.Episode(played).play(saved_file(tmp_path, trained))


def rewritten(path, header=None, **arrays):
    with np.load(path) as members:
        found = dict(members)
    text = json.dumps(json.loads(found["header"].tobytes()) | (header or {}))
    np.savez(path, **found | {"header": np.frombuffer(text.encode(), np.uint8)} | arrays)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "cannot read .* No such file"),
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "is damaged"),
        (lambda path: np.savez(path, x=np.zeros(1)), "not a policy"),
        (lambda path: rewritten(path, value_bias=np.array([print])), "not a policy"),  # a pickle
        (lambda path: rewritten(path, {"format": "supplymind run"}), "not a policy"),
        (
            lambda path: rewritten(path, {"format_version": 3}),
            "policy.npz: format_version 3 needs a newer release",
        ),
        (lambda path: rewritten(path, {"scenario": 3}), "policy.npz"),
        (lambda path: rewritten(path, {"design": {"role": []}}), "which network"),
        (lambda path: rewritten(path, value_bias=np.zeros(2, "f4")), "do not fit"),
        (lambda path: rewritten(path, value_bias=np.full(1, np.nan, "f4")), "not finite"),
    ],
)
def test_a_bad_file_gets_a_clear_error(damage, message, tmp_path):
    path = saved_file(tmp_path)
    damage(tmp_path / "policy.npz")
    with pytest.raises(UsageError, match=message):
        Learned(path)


def test_a_file_past_the_limit_is_not_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MOST_BYTES", 1000)
    with pytest.raises(UsageError, match="more than the limit"):
        Learned(saved_file(tmp_path))


def test_an_evaluation_keeps_the_weights_that_it_began_with(tmp_path):
    path, fleet = saved_file(tmp_path), registry.environment("fleetmind")
    before = supplymind.Episode("easy_dispatch").play(path).result, policy_fingerprint(path, fleet)
    player = Player.of("trained", path, fleet)
    saved_file(tmp_path, seed=1)
    assert supplymind.Episode("easy_dispatch").play(path).result != before[0]
    assert policy_fingerprint(path, fleet) != before[1]
    assert supplymind.Episode("easy_dispatch").play(player.fresh()).result == before[0]


def test_a_warehouse_is_a_partner_that_forgets_between_episodes_and_knows_its_seat(tmp_path):
    path = saved_file(tmp_path, "cooperative_restock", role="warehouse")
    policy = Learned(path)
    played = [
        supplymind.Episode("cooperative_restock", seat="warehouse_1").play(each).result
        for each in (policy, policy, path, "script")
    ]
    assert played[0] == played[1] == played[2] != played[3]
    among = supplymind.Episode("cooperative_restock", partners={"warehouse_1": path}).play("reactive")
    assert among.game.total_utilities()["warehouse_1"] == played[0]
    with pytest.raises(UsageError, match="a policy for a warehouse"):
        supplymind.Episode("cooperative_restock").play(path)
    with pytest.raises(UsageError, match="trained on cooperative_restock, where a warehouse sees"):
        supplymind.Episode("crisis_coalition", partners={"warehouses": path})


@pytest.mark.parametrize(
    ("policy", "task", "episodes", "mark"),
    [
        ("learned", "scarcity_negotiation", 20, 0.2),
        ("trained", "scarcity_negotiation", 10, 0.5),
        ("trained", "national_network", 1, 0.0),
        ("trained", "hidden_motives", 10, 0.2),
    ],
)
def test_a_shipped_policy_is_small_and_reaches_its_mark(policy, task, episodes, mark):
    assert sum(path.stat().st_size for path in SHIPPED.values()) < 1_000_000
    (summary,) = supplymind.evaluate(policy, task, episodes=episodes, workers=1).summary.itertuples()
    assert summary.normalized > mark


@pytest.mark.integration
def test_the_shipped_policies_need_no_pytorch():
    script = "import supplymind as s; [s.Episode('hidden_motives').play(p) for p in ('learned', 'trained')]"
    command = [sys.executable, "-c", f"{script}; import sys; print(*sys.modules)"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "supplymind_agents.learning.policy" in modules.split()
    assert "torch" not in modules.split()
