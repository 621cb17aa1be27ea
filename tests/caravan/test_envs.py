import gymnasium
import numpy as np
import pytest

from caravan.envs import CaravanEnv
from supplymind import Episode


def fits(observation, items):
    """By item, rotation, y and x, from the grid of marks alone."""
    free = np.array(observation.grid_snapshot) == "."
    waiting = {item.id for item in observation.unplaced_items}
    legal = np.zeros((len(items), 2, *free.shape), dtype=bool)
    for row, item in enumerate(items):
        for turn, shape in enumerate([(item.height, item.width), (item.width, item.height)]):
            if item.id in waiting and shape[0] <= free.shape[0] and shape[1] <= free.shape[1]:
                corners = np.lib.stride_tricks.sliding_window_view(free, shape).all(axis=(2, 3))
                legal[row, turn, : corners.shape[0], : corners.shape[1]] = corners
    return legal.ravel()


@pytest.mark.parametrize("task", ["task_hard", "task_expert", "narrow"])
def test_the_mask_allows_exactly_what_fits(van, task):
    narrow = van(3, 9, {"a": (5, 2, 1), "b": (3, 3, 1), "c": (3, 4, 1)}, max_steps=4)
    env = CaravanEnv(narrow if task == "narrow" else task)
    env.action_space.seed(0)
    for seed in range(3):
        _, info = env.reset(seed=seed)
        while not env.game.done:
            expected = fits(env.game.observe(), env.task.scenario.items)
            assert np.array_equal(info["action_mask"], [*expected, not expected.any()])
            _, reward, _, _, info = env.step(env.action_space.sample(info["action_mask"]))
            assert env.game.done or (reward > 0) == expected.any()


def test_an_index_is_item_rotation_y_x():
    env, episode = CaravanEnv("task_medium", pool="test"), Episode("task_medium")
    env.reset(seed=0)
    ids = [item.id for item in episode.observation.unplaced_items]
    for step in episode.rollout("random"):
        last = step.observation.placed_items[-1]
        index = np.ravel_multi_index(
            (ids.index(last.item.id), last.rotation // 90, last.y, last.x), (5, 2, 15, 30)
        )
        assert env.step(index)[1] == step.reward
    assert env.grade() == episode.grade()
    assert env.last_result["raw_reward"] == episode.result


def test_the_observation_by_hand(van):
    chassis = {"door": {"wall": "front", "offset": 1}, "axle_y": 3.5, "path_width": 1, "arch_length": 1}
    env = CaravanEnv(van(3, 4, {"a": (2, 1, 5), "b": (1, 1, 5)}, chassis=chassis, max_steps=4))
    env.reset()
    grid = [0, 0.5, 0, 1, 1, 0, 0, 0, 0, 1, 0, 1]
    items = [0.5, 0, 1, 1 / 3, 1.5 / 4, 0.5, 1, 0, 0, 0]
    assert env.step(3)[0] == pytest.approx([*grid, *items, 1 / 4, 1.5 / 4, 2.5 / 4, 3 / 4])


def test_a_masked_action_gets_the_rules_penalty():
    env = CaravanEnv()
    env.reset()
    assert [env.step(action)[1] for action in (29, 0, 0, 900, 2700)] == [-0.1, 0.05, -0.05, -0.1, -0.05]


@pytest.mark.integration
def test_maskable_ppo_accepts_the_env():
    from sb3_contrib import MaskablePPO

    env = gymnasium.make("caravan:Caravan-v0")
    MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0, device="cpu").learn(64)
    assert (env.unwrapped.last_result["illegal_entries"], env.unwrapped.last_result["raw_reward"]) == (0, 1)
