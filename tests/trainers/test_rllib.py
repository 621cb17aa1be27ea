"""RLlib's wrapper, without starting Ray. RLlib pins Gymnasium, so CI gives it an environment of its own."""

import os
from importlib.util import find_spec

import gymnasium
import numpy as np
import pytest

import supplymind
from tests.supplymind.tables import busy

os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
if find_spec("ray") is None:
    pytest.skip("RLlib is not installed", allow_module_level=True)

pytestmark = pytest.mark.integration


def test_rllibs_wrapper_plays_what_the_env_does(run_example):
    import ray

    assert gymnasium.__version__ == "1.2.2"
    options = {"task": busy(), "reward": "local", "render_mode": "ansi"}
    wrapped, bare = run_example("RLlib")["make_env"](options), supplymind.parallel_env(**options)
    for seed in range(2):
        np.testing.assert_equal(wrapped.reset(seed=seed), bare.reset(seed=seed))
        while bare.agents:
            actions = wrapped.action_space.sample()
            observations, rewards, terminated, truncated, _ = wrapped.step(actions)
            np.testing.assert_equal((observations, rewards), bare.step(actions)[:2])
            assert observations in wrapped.observation_space
            assert (terminated["__all__"], truncated["__all__"]) == (not bare.agents, False)
        assert wrapped.render() == bare.render()
    assert not ray.is_initialized()
