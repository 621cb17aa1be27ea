"""JaxMARL's simple_spread with 7 agents, for `speed.py` to run in a Python of its own.

Each line on standard input is answered with the steps a CPU second of one rollout.
"""

import os
import sys
import time
from typing import Any

AGENTS, ENVS, STEPS = 7, 1024, 50  # two episodes


def main() -> None:
    os.environ["JAX_PLATFORMS"] = "cpu"
    if hasattr(os, "sched_setaffinity"):  # XLA sizes its thread pool by this
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # JaxMARL prints when it is imported
    import jax
    import jaxmarl

    env = jaxmarl.make("MPE_simple_spread_v3", num_agents=AGENTS, num_landmarks=AGENTS)

    def step(carried: Any, given: Any) -> Any:
        keys, actions = given
        observations, states, rewards, _, _ = jax.vmap(env.step)(keys, carried[1], actions)
        return (observations, states), rewards  # carried, so that XLA cannot leave the observations out

    @jax.jit
    def rollout(keys: Any, actions: Any) -> Any:
        return jax.lax.scan(step, jax.vmap(env.reset)(keys[0]), (keys, actions))

    keys = jax.random.split(jax.random.key(0), (STEPS, ENVS))
    drawn = jax.random.randint(jax.random.key(1), (AGENTS, STEPS, ENVS), 0, 5)
    actions = dict(zip(env.agents, drawn, strict=True))
    jax.block_until_ready(rollout(keys, actions))
    for _ in sys.stdin:
        start = time.process_time()
        jax.block_until_ready(rollout(keys, actions))
        print(STEPS * ENVS / (time.process_time() - start), file=answers, flush=True)


if __name__ == "__main__":
    main()
