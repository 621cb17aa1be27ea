"""The examples in docs/reference/trainers.md really train."""

from importlib import import_module

import gymnasium
import numpy as np
import pytest

import supplymind
from tests.supplymind.tables import busy

pytestmark = pytest.mark.integration


@pytest.fixture
def updates():
    """For each optimiser, its number of steps; afterwards, every weight must have moved and be finite."""
    import torch
    from torch.optim.optimizer import register_optimizer_step_pre_hook

    torch.manual_seed(0)
    torch.set_num_threads(1)
    counts, starts = {}, []

    def count(optimizer, *_):
        if optimizer not in counts:
            starts.extend(
                (p, p.detach().clone()) for group in optimizer.param_groups for p in group["params"]
            )
        counts[optimizer] = counts.get(optimizer, 0) + 1

    with register_optimizer_step_pre_hook(count):
        yield counts
    assert all(weights.isfinite().all() and (weights != start).any() for weights, start in starts)


def episode_lengths(model):
    return {episode["l"] for episode in model.ep_info_buffer}


ROUNDS = supplymind.load_task("scarcity_negotiation").scenario.rounds


def test_stable_baselines3_trains_on_the_single_and_the_batch_env(run_example, updates):
    example = run_example("Stable-Baselines3")
    assert list(updates.values()) == [3 * 10 * 2, 3 * 10 * 4]  # updates × epochs × minibatches
    assert episode_lengths(example["single"]) == episode_lengths(example["batched"]) == {ROUNDS}


def test_the_adapter_plays_as_stable_baselines3s_own_loop_over_single_envs():
    from stable_baselines3.common.env_checker import check_env
    from stable_baselines3.common.vec_env import DummyVecEnv

    from supplymind.harness.sb3 import BatchVecEnv

    scenario, rng = busy(), np.random.default_rng(0)
    check_env(gymnasium.make("SupplyMind-v0", task=scenario).unwrapped, skip_render_check=True)
    ours = BatchVecEnv("SupplyMind-v0", 3, task=scenario, threads=2)
    theirs = DummyVecEnv([lambda: gymnasium.make("SupplyMind-v0", task=scenario)] * 3)
    ours.seed(4), theirs.seed(4)
    np.testing.assert_equal(ours.reset(), theirs.reset())
    for _ in range(2 * scenario.rounds + 1):
        actions = rng.uniform(-1, 1, (3, *ours.action_space.shape))
        played, expected = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(played[:3], expected[:3])
        np.testing.assert_equal([{"TimeLimit.truncated": False} | info for info in played[3]], expected[3])


def test_supersuit_trains_one_policy_on_the_partners_own_utilities(run_example, updates):
    example = run_example("SuperSuit")
    env, model = example["env"], example["shared"]
    assert list(updates.values()) == [3 * 10 * 12]
    assert model.n_envs == 2 * len(env.possible_agents)
    assert episode_lengths(model) == {2 * ROUNDS}
    assert len({episode["r"] for episode in model.ep_info_buffer}) > model.n_envs


def test_the_supersuit_recipe_repeats_with_its_seed(run_example):
    first, second = (run_example("SuperSuit")["shared"].ep_info_buffer for _ in range(2))
    assert [episode["r"] for episode in first] == [episode["r"] for episode in second]


@pytest.mark.parametrize("module", ["supplymind", "fleetmind"])
def test_supersuits_copies_of_an_env_that_was_reset_play_their_own_cases(module):
    import supersuit

    options = {"open_agents": ["warehouse_0"]} if module == "supplymind" else {}
    env = import_module(module).parallel_env(**options)
    env.reset()
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 4)
    for _ in range(2):
        assert len(np.unique(envs.reset()[0], axis=0)) > 1


@pytest.mark.parametrize("mode", ["Disabled", "SameStep"])
@pytest.mark.parametrize("env_id", ["supplymind:SupplyMind-v0", "fleetmind:Fleetmind-v0"])
def test_torchrl_steps_a_native_batch_through_the_end_of_its_episodes(env_id, mode):
    from torchrl.envs import GymWrapper

    batch = gymnasium.make_vec(env_id, 3, autoreset_mode=mode)
    steps = GymWrapper(batch).rollout(ROUNDS + 2, break_when_any_done=False)
    ends = steps["next", "done"][0].ravel().nonzero().ravel().tolist()
    episode = slice(([-1, *ends])[-2] + 1, ends[-1] + 1)
    assert steps["next", "reward"][:, episode].sum(1).ravel().tolist() == pytest.approx(
        batch.last_returns, rel=1e-5
    )
    assert steps["next", "observation"].isfinite().all()


def test_torchrl_trains_every_seat(run_example, updates):
    from torchrl.envs import check_env_specs

    example = run_example("TorchRL")
    assert list(updates.values()) == [3 * 4]
    assert set(example["losses"]) == {"central_orchestrator", "central_depot", "warehouse"}
    assert example["steps"]["next", "done"].sum() == 180 // (3 * ROUNDS) > 0
    check_env_specs(example["env"])
