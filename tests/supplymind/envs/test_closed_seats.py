"""`parallel_batch` with policies in its closed seats plays what `parallel_env` does."""

import numpy as np
import pytest

import supplymind
from supplymind import ActionError, PartnerError, UsageError
from supplymind_agents.planning import Adaptive
from tests.agents.learning.policies import saved_file
from tests.supplymind.history.test_windows import windowed
from tests.supplymind.tables import busy
from tests.supplymind.talks import lively

SCENARIO = busy()
ORCHESTRATOR = "central_orchestrator"


class Tiring:
    """Refuses everything from its fifth call on."""

    calls = 0

    def __call__(self, observation):
        self.calls += 1
        return {"replies": []} if self.calls > 4 else {}


class Idle(Adaptive):
    def __call__(self, observation):
        return {}


def clumsy(observation):
    return {"deferrals": [{"warehouse_id": "nowhere", "sku": "nothing"}] * 40}


LINE_UPS = {
    "the baseline": lambda folder: {"open_agents": ["b", "d"]},
    "on the board": lambda folder: {"partners": {ORCHESTRATOR: "adaptive", "a": Tiring}},
    "privileged": lambda folder: {"partners": {ORCHESTRATOR: "informed"}, "open_agents": ["central_depot"]},
    "a subclass": lambda folder: {"partners": {ORCHESTRATOR: Idle}},
    "illegal entries": lambda folder: {"partners": {ORCHESTRATOR: clumsy}},
    "trained": lambda folder: {
        "partners": {ORCHESTRATOR: "trained", "warehouses": saved_file(folder, SCENARIO, role="warehouse")},
        "open_agents": ["c"],
    },
    "arrays": lambda folder: {
        "partners": {
            "central_depot": supplymind.array_policy(
                lambda seen: -np.ones(len(SCENARIO.skus) + SCENARIO.depot.trucks)
            )
        },
        "open_agents": [ORCHESTRATOR],
    },
}


@pytest.mark.parametrize("line_up", LINE_UPS)
def test_the_batch_equals_single_envs_across_a_reset(line_up, tmp_path):
    options = LINE_UPS[line_up](tmp_path) | {"reward": "local"}
    batch = supplymind.parallel_batch(2, SCENARIO, **options)
    singles = [supplymind.parallel_env(SCENARIO, **options) for _ in range(2)]
    agents = [(role, place, agent) for role, each in batch.roles.items() for place, agent in enumerate(each)]
    assert [agent for *_, agent in agents] == singles[0].possible_agents
    batch.action_space.seed(0)
    batch.reset(seed=5)
    for seeds in (5, 6), (None, None):
        for env, seed in zip(singles, seeds, strict=True):
            env.reset(seed)
        while singles[0].agents:
            actions = batch.action_space.sample()
            observations, rewards, ended, _, _ = batch.step(actions)
            for index, env in enumerate(singles):
                seen, paid, *_ = env.step(
                    {agent: actions[role][index, place] for role, place, agent in agents}
                )
                for role, place, agent in agents:
                    np.testing.assert_array_equal(observations[role][index, place], seen[agent])
                    assert rewards[role][index, place] == paid[agent]
        assert ended.all()
        assert batch.last_returns.tolist() == [env.last_result["raw_reward"] for env in singles]
        batch.step({})


def insistent(observation):
    return {"keep_talking": observation.warehouses["a"].stock["rice"].units % 2 == 1}


@pytest.mark.integration
@pytest.mark.parametrize(
    "options",
    [
        {"partners": {ORCHESTRATOR: "adaptive", "a": Tiring}},
        {"partners": {ORCHESTRATOR: insistent}, "open_agents": ["central_depot"]},
        {"partners": {"a": Tiring}, "open_agents": [ORCHESTRATOR, "b"], "encoding": "entries"},
    ],
    ids=["on the board", "typed", "entries"],
)
def test_with_turns_each_env_keeps_its_own_time(options):
    scenario = lively(rounds=5)
    batch = supplymind.parallel_batch(3, scenario, reward="local", **options)
    singles = [supplymind.parallel_env(scenario, reward="local", **options) for _ in range(3)]
    agents = [(role, place, agent) for role, each in batch.roles.items() for place, agent in enumerate(each)]
    batch.action_space.seed(0)
    batch.reset(seed=5)
    for index, env in enumerate(singles):
        env.reset(5 + index)
    ends = []
    for _ in range(40):
        actions = batch.action_space.sample()
        observations, rewards, ended, *_ = batch.step(actions)
        ends.append(ended.sum())
        for index, env in enumerate(singles):
            own = {agent: actions[role][index, place] for role, place, agent in agents}
            seen, paid = env.step(own)[:2] if env.agents else (env.reset()[0], dict.fromkeys(own, 0))
            for role, place, agent in agents:
                np.testing.assert_array_equal(observations[role][index, place], seen[agent])
                assert rewards[role][index, place] == paid[agent]
    assert {1, 2} & set(ends) and sum(ends) >= 3


def test_a_bad_line_up_or_partner_is_named():
    with pytest.raises(UsageError, match="plays only the orchestrator's seat"):
        supplymind.parallel_batch(2, SCENARIO, partners={"a": "adaptive"})
    batch = supplymind.parallel_batch(2, SCENARIO, partners={ORCHESTRATOR: lambda _: 1 / 0})
    batch.reset(seed=0)
    with pytest.raises(ActionError, match="open role 'orchestrator'"):
        batch.step({"orchestrator": None})
    with pytest.raises(PartnerError, match=r"central_orchestrator .* ZeroDivisionError"):
        batch.step({})


@pytest.mark.parametrize("orchestrator", ["trained", "reactive"])
def test_partners_play_each_envs_own_window_of_a_history(orchestrator):
    scenario = windowed()
    batch = supplymind.parallel_batch(3, scenario, partners={ORCHESTRATOR: orchestrator})
    batch.reset(seed=0)
    while not batch.step({})[2].all():
        pass
    played = [supplymind.Episode(scenario, seed, pool="train").play(orchestrator) for seed in range(3)]
    assert batch.last_returns.tolist() == [episode.result for episode in played]
