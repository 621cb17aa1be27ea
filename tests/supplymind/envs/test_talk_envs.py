"""The array views of a scenario with talks. They compile builds of their own."""

import gymnasium
import numpy as np
import pytest

import supplymind
from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from supplymind.game.views.arrays import messages as levers
from supplymind.harness.errors import UsageError
from tests.supplymind.tables import busy, transfer
from tests.supplymind.talks import lively, message, quiet

pytestmark = pytest.mark.integration
SHORT = lively(rounds=4)


def drawn(space, rng):
    action = rng.uniform(-1, 1, space.shape).astype(np.float32)
    return np.sign(action) if rng.random() < 0.2 else action


@pytest.mark.parametrize("seed", range(6))
def test_any_arrays_are_legal_and_replay_as_typed_actions(seed):
    env, rng = supplymind.parallel_env(lively(rounds=8), trace=True), np.random.default_rng(seed)
    observations, _ = env.reset(seed=seed)
    while env.agents:
        assert all(env.observation_space(seat).contains(observations[seat]) for seat in env.agents)
        observations = env.step({seat: drawn(env.action_space(seat), rng) for seat in env.agents})[0]
    assert env.last_result["illegal_entries"] == 0 and env.trace.replay() is None
    assert any("turns" in line for line in env.trace.rounds)


def test_the_usual_features_and_levers_keep_their_places():
    usual, talking = (
        gymnasium.make("SupplyMind-v0", task=busy(switches={"promises": on})) for on in (False, True)
    )
    rng, (first, _), (second, _) = np.random.default_rng(0), usual.reset(seed=2), talking.reset(seed=2)
    for _ in range(10):
        assert first.tolist() == second[: len(first)].tolist()
        action = drawn(usual.action_space, rng)
        first, second = usual.step(action)[0], talking.step(action)[0]


def test_an_array_bid_is_raised_to_the_counter_in_the_next_turn():
    env = gymnasium.make("SupplyMind-v0", task=quiet({"a": 9}, {"greed": 1}, {"opening": 1})).unwrapped
    env.reset(seed=0)
    assert env.step(transfer("a", "b", 2, 9) | {"keep_talking": True})[1] == 0
    action = np.zeros(env.action_space.shape)
    action[-(levers.ADDRESSEES + 5) - 4] = 1  # the first of 4 deals, before a message among 5 seats
    env.step(action)
    seen = env.game.observe()
    assert (seen.round, seen.budget, seen.warehouses["b"].stock["rice"].units) == (1, 80, 2)


def test_a_private_message_shows_in_its_addressees_array_alone():
    def seen(action):
        env = supplymind.parallel_env(quiet())
        env.reset(seed=0)
        return env.step({"a": action})[0] | {"state": env.state()}

    silent, told = (
        seen({"messages": []}),
        seen(message("b", kind="warning", topic="honesty", about="c", amount=2)),
    )
    changed = {seat: told[seat][told[seat] != silent[seat]].tolist() for seat in told}
    assert changed == {ORCHESTRATOR: [], DEPOT: [], "a": [], "b": [-3], "c": [], "state": []}


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_plays_and_resets_as_single_envs_do(mode):
    native = gymnasium.make_vec("SupplyMind-v0", 3, task=SHORT, autoreset_mode=mode)
    singles = gymnasium.make_vec("SupplyMind-v0", 3, "sync", {"autoreset_mode": mode}, task=SHORT)
    rng, ends = np.random.default_rng(0), []
    assert native.reset(seed=5)[0].tolist() == singles.reset(seed=5)[0].tolist()
    for _ in range(25):
        actions = drawn(native.action_space, rng)
        ours, theirs = native.step(actions), singles.step(actions)
        assert [part.tolist() for part in ours[:4]] == [part.tolist() for part in theirs[:4]]
        for env in np.flatnonzero(ours[2]) if mode == "SameStep" else ():
            assert ours[4]["final_obs"][env].tolist() == theirs[4]["final_obs"][env].tolist()
        ends.append(ours[2].sum())
    assert {1, 2} & set(ends) and sum(ends) > 6


def test_without_autoreset_the_envs_that_ended_are_reset_by_a_mask():
    batch, rng = (
        gymnasium.make_vec("SupplyMind-v0", 4, task=SHORT, autoreset_mode="Disabled"),
        np.random.default_rng(1),
    )
    batch.reset(seed=0)
    while not (step := batch.step(drawn(batch.action_space, rng)))[2].any():
        pass
    with pytest.raises(UsageError, match="reset_mask"):
        batch.step(drawn(batch.action_space, rng))
    observations, ended = batch.reset(options={"reset_mask": step[2]})[0], step[2]
    assert (observations != step[0]).any(axis=1).tolist() == ended.tolist() != [True] * 4


def test_a_batch_of_all_seats_plays_as_the_parallel_env_does():
    batch, rng = supplymind.parallel_batch(2, SHORT, reward="local"), np.random.default_rng(0)
    envs = [supplymind.parallel_env(SHORT, reward="local") for _ in range(2)]
    batch.reset(seed=3)
    seats = [(role, place, seat) for role, names in batch.roles.items() for place, seat in enumerate(names)]
    for index, env in enumerate(envs):
        env.reset(seed=3 + index)
    for _ in range(45):
        actions = {role: drawn(space, rng) for role, space in batch.action_space.items()}
        observations, rewards, *_ = batch.step(actions)
        for index, env in enumerate(envs):
            own = {seat: actions[role][index, place] for role, place, seat in seats}
            seen, paid = env.step(own)[:2] if env.agents else (env.reset()[0], dict.fromkeys(own, 0))
            for role, place, seat in seats:
                assert observations[role][index, place].tolist() == seen[seat].tolist()
                assert rewards[role][index, place] == paid[seat]
