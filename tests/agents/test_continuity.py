"""No built-in policy depends on a scenario's name, or jumps with one of its settings."""

import numpy as np
import pytest

from supplymind import Episode, load_task
from supplymind.game.network import network_of
from supplymind.game.talks.state import public_part
from supplymind_agents.planning.memory import new_memory
from supplymind_agents.planning.variants import FORMS

POLICIES = ("planner", "memoryless", "adaptive", "trained")
TASKS = ("hidden_motives", "scarcity_negotiation")
CASES = 16


def results(scenario, policy, cases):
    return np.array([Episode(scenario, seed, pool="train").play(policy).result for seed in range(cases)])


def places(fields, place=()):
    """Of every real number, outside the lists of roads and ranges."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from places(value, (*place, name))
        elif isinstance(value, float) and value > 0:
            yield (*place, name)


def lowered(scenario, chosen):
    """By 0.1%. Shares cannot all be raised."""
    fields = scenario.model_dump()
    for *sections, name in chosen:
        section = fields
        for key in sections:
            section = section[key]
        section[name] *= 0.999
    return type(scenario).parse(fields)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("policy", POLICIES)
def test_a_new_name_changes_nothing(task, policy):
    scenario = load_task(task).scenario
    assert results(scenario.changed(name="mine"), policy, 1) == results(scenario, policy, 1)


@pytest.mark.parametrize("task", [*TASKS, "open_bargaining"])
def test_no_single_setting_makes_the_planners_numbers_jump(task):
    def numbers(scenario):
        board = public_part(network_of(scenario).new_world())
        return np.array([new_memory(board, form, {}).by_market for form in FORMS])

    scenario = load_task(task).scenario
    usual = numbers(scenario)
    for place in places(scenario.model_dump()):
        np.testing.assert_allclose(numbers(lowered(scenario, [place])), usual, rtol=0.003, err_msg=str(place))


@pytest.mark.integration
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("policy", POLICIES)
def test_a_thousandth_off_every_setting_moves_a_policy_by_no_more_than_noise(task, policy):
    """A look-up by any of them would show: one moved `adaptive` by 0.26 of the way to the reference."""
    scenario = load_task(task).scenario
    changed = lowered(scenario, places(scenario.model_dump()))
    gains = [results(each, policy, CASES) - results(each, "reactive", CASES) for each in (scenario, changed)]
    span = np.mean([reference - baseline for _, baseline, reference in load_task(task).bank.pools["eval"]])
    moves = (gains[1] - gains[0]) / span
    assert abs(moves.mean()) < min(0.08, 0.01 + 3 * moves.std(ddof=1) / CASES**0.5)


@pytest.mark.integration
@pytest.mark.parametrize("policy", POLICIES)
def test_there_is_no_cliff_between_the_tasks_fair_shares(policy):
    scenario = load_task("hidden_motives").scenario
    below, above = (
        results(scenario.changed(bargaining={"fair_share": share}), policy, CASES)
        for share in (0.6997, 0.7003)
    )
    assert abs(np.mean(above - below)) < 0.03 * np.mean(below)
