"""The real entries give the same numbers as Python and as machine code, which compiles once for all sizes.

These tests run first, and compile for the others.
"""

import itertools
from importlib import import_module
from pathlib import Path

import gymnasium
import pytest

import supplymind
from tests.supplymind.compiled.modes import in_both, in_machine_code, in_python, take_over
from tests.test_recorded_play import POLICIES, playthrough

RECORDS = Path(__file__).parents[1] / "playthroughs"
PLAIN_TASKS = ("cooperative_restock", "crisis_coalition", "hidden_motives", "among_chimeras")
TALKS = pytest.param(("open_bargaining",), marks=pytest.mark.integration, id="talks")
SEARCH_TRIALS = 20


@pytest.fixture
def called(monkeypatch):
    """The entries that a test calls. Each call is made in both ways, and compared."""
    for module in "envs.orchestrator", "envs.parallel", "envs.parallel_batch", "game.reference":
        import_module(f"supplymind.{module}")
    import_module("supplymind_agents.planning.policies")
    import_module("supplymind_agents.learning.policy")
    import_module("supplymind_agents.learning.broker.player")
    monkeypatch.setattr("supplymind.game.reference.trials_for", lambda game, window: SEARCH_TRIALS)
    entries = set()
    take_over(monkeypatch, lambda entry, *arguments: entries.add(entry) or in_both(entry, *arguments))
    return entries


def typed(policy, steps=None):
    return lambda task: list(itertools.islice(supplymind.Episode(task, 1).rollout(policy), steps))


def stepped(env, steps):
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(steps):
        env.step(env.action_space.sample())


def gymnasium_envs(task):
    stepped(gymnasium.make("SupplyMind-v0", task=task), 20)
    stepped(gymnasium.make_vec("SupplyMind-v0", 2, task=task), 3)


def every_seat(task):
    stepped(supplymind.parallel_batch(2, task), 3)
    env = supplymind.parallel_env(task)
    env.reset(seed=0)
    for seed, agent in enumerate(env.agents):
        env.action_space(agent).seed(seed)
    for _ in range(40):
        env.step({agent: env.action_space(agent).sample() for agent in env.agents})


USES = {
    "play": typed("random"),
    "plan_and_propose": typed("reference", 5),
    "play_orchestrator": gymnasium_envs,
    "play_seats": every_seat,
}


@pytest.mark.filterwarnings("ignore:.*too large for `reference`")
@pytest.mark.parametrize("tasks", [pytest.param(PLAIN_TASKS, id="plain"), TALKS])
@pytest.mark.parametrize("name", USES)
def test_one_build_serves_every_size_and_matches_python(called, name, tasks):
    for task in tasks:
        USES[name](task)
    (entry,) = (entry for entry in called if entry.__name__ == name)
    worlds = [signature[0] for signature in entry.signatures]
    assert len(worlds) == len(set(worlds)) > 0


@pytest.mark.integration
@pytest.mark.parametrize(
    ("policy", "task"),
    [
        *itertools.product(
            ["memoryless", "adaptive", "informed"],
            ["scarcity_negotiation", "hidden_motives", "open_bargaining"],
        ),
        ("trained", "hidden_motives"),
        ("learned", "scarcity_negotiation"),
    ],
)
def test_the_agents_play_the_same_as_python(called, policy, task):
    typed(policy)(task)
    assert {entry.__name__ for entry in called} > {"play"}


def switching_after(calls):
    counter = itertools.count()
    return lambda *call: (in_python if next(counter) < calls else in_machine_code)(*call)


@pytest.mark.parametrize("calls", [0, 11, 1000], ids=["machine code", "a switch in mid-episode", "Python"])
@pytest.mark.parametrize(
    "tasks", [pytest.param(("scarcity_negotiation", "hidden_motives"), id="plain"), TALKS]
)
def test_the_recorded_episodes_are_the_same_however_the_rules_run(monkeypatch, tasks, calls):
    import_module("supplymind.game.case")
    monkeypatch.delenv("SUPPLYMIND_KEY", raising=False)
    for task in tasks:
        played = []
        for policy in POLICIES:
            with monkeypatch.context() as patch:
                take_over(patch, switching_after(calls))
                played.append(playthrough(task, policy))
        assert "\n".join(played) == (RECORDS / f"{task}.txt").read_text(encoding="utf-8")
