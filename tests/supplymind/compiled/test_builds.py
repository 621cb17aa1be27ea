"""Each entry compiles once for scenarios of all sizes. These tests run first, and compile for the others."""

import gymnasium
import pytest

import supplymind
from supplymind.envs.kernels import play_orchestrator, play_seats
from supplymind.game.engine import play
from supplymind.game.reference.search import plan_and_propose


def typed(policy):
    return lambda task: next(supplymind.Episode(task).rollout(policy))


def stepped(env):
    env.reset(seed=0)
    env.step(env.action_space.sample())


def gymnasium_envs(task):
    stepped(gymnasium.make("SupplyMind-v0", task=task))
    stepped(gymnasium.make_vec("SupplyMind-v0", 2, task=task))


def every_seat(task):
    stepped(supplymind.parallel_batch(2, task))
    env = supplymind.parallel_env(task)
    env.reset(seed=0)
    env.step({agent: env.action_space(agent).sample() for agent in env.agents})


@pytest.mark.parametrize(
    ("entry", "use"),
    [
        pytest.param(play, typed("noop"), id="typed"),
        pytest.param(plan_and_propose, typed("reference"), id="reference"),
        pytest.param(play_orchestrator, gymnasium_envs, id="gymnasium"),
        pytest.param(play_seats, every_seat, id="every seat"),
    ],
)
def test_one_build_serves_scenarios_of_any_size(entry, use):
    use("cooperative_restock")
    use("crisis_coalition")
    if not hasattr(entry, "signatures"):
        pytest.skip("NUMBA_DISABLE_JIT is set")
    worlds = [signature[0] for signature in entry.signatures]
    assert len(worlds) == len(set(worlds)) > 0
