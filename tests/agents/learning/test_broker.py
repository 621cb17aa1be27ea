"""The broker's view, its picks and their gradient."""

import numpy as np
import pytest

import supplymind
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.game.views.observed_board import screen
from supplymind.harness.core.lineups import Partner
from supplymind_agents.learning.broker import network as net
from supplymind_agents.learning.broker.picks import Picks
from supplymind_agents.learning.heads import Seen
from supplymind_agents.learning.networks import Layers
from supplymind_agents.learning.policy import SHIPPED, Saved, TrainedPolicy
from supplymind_agents.learning.seats import seat_for
from supplymind_agents.learning.seats.base import TALKING_BROKER, Setup
from tests.agents.learning.policies import lively
from tests.supplymind import talks
from tests.supplymind.tables import busy, invite, transfer

TRAINED = Saved.read(SHIPPED["trained"])
ODD = {
    "no budget": busy(switches={"budget": False}),
    "nothing allowed": busy(
        switches=dict.fromkeys(["procurement", "loans", "deferrals", "coalitions"], False)
    ),
    "no room": busy(transport={"deals_per_round": 0, "transfer_capacity": 0}, depot={"trucks": 0}),
    "bulk": supplymind.load_task("cooperative_restock").scenario.changed(
        rounds=8,
        skus={"rice_bag_5kg": {"demand": 900}},
        transport={"transfer_capacity": 5000},
        budget={"income": 3000},
    ),
}


def env_for(task, envs=1, teacher=None, design=None):
    task = supplymind.load_task(task)
    seat = seat_for(task.scenario, design)
    params = seat.params.changed({"envs": envs, "twins": 1})
    env = seat.vector_env(
        Setup(task, params, [ORCHESTRATOR], {}, "local", teacher and Partner.of(teacher, task.environment)),
        seat,
    )
    env.reset(0)
    return env


def outputs_in(env, layers):
    return env.network(layers, env.seen.observations)[0]


@pytest.mark.parametrize("task", ["hidden_motives", *ODD.values()], ids=["hidden_motives", *ODD])
def test_it_sees_from_typed_views_all_that_it_saw_in_training_and_draws_only_legal_entries(task):
    env, layers, rng = env_for(task), Layers(TRAINED.weights), np.random.default_rng(0)
    seat = seat_for(TRAINED.scenario)
    for _ in range(env.rollout - 1):
        np.testing.assert_array_equal(
            seat.observe(env.games.game(0).observe()).observations, env.seen.observations
        )
        actions, _ = env.head.draw(outputs_in(env, layers), env.seen, rng)
        picks = Picks(actions[0])
        env.step(actions)
        wanted = (
            np.count_nonzero(picks.picks["kind"])
            + picks.deferred.sum()
            + picks.guests.sum()
            + picks.guests.any()
        )
        assert env.games.worlds.clock["entries"] == wanted
    assert env.games.worlds.clock["illegal_entries"] == 0


@pytest.mark.integration
def test_with_talks_it_sees_each_turn_alike_from_typed_views_and_draws_only_legal_entries():
    scenario = talks.lively(rounds=8)
    saved, rng = lively(scenario, network=TALKING_BROKER), np.random.default_rng(0)
    env, layers, seat = (
        env_for(scenario, design=saved.design),
        Layers(saved.weights),
        seat_for(scenario, saved.design),
    )
    proposals = []
    while (game := env.games.game(0)).round < 7:
        np.testing.assert_array_equal(seat.observe(game.observe()).observations, env.seen.observations)
        outputs = outputs_in(env, layers)
        actions, drawn = env.head.draw(outputs, env.seen, rng)
        assert env.head.score(outputs, env.seen, actions)[0] == pytest.approx(drawn, abs=1e-3)
        proposals.append(seat.decode(actions))
        assert {entry.status for entry in screen(game.observe(), proposals[-1])} <= {"pending"}
        env.step(actions)
    assert 7 < len(proposals) < 21 and any(
        note.terms.split != 0.4 for each in proposals for note in each.coalition_notes
    )


@pytest.mark.integration
def test_a_teachers_probe_turn_and_split_become_the_brokers():
    def teacher(observation):
        deal = transfer("a", "b", 2, 9 if observation.talks.turn else 3)  # 5 is fair, and 2.5 no lowball
        pool = talks.with_terms(invite("ab"), split=0.7)
        return deal if observation.talks.turn else deal | pool | {"keep_talking": True}

    scenario = talks.quiet({"a": 9}, {"greed": 0.8}, bargaining={"fair_share": 0.5, "lowball_share": 0.5})
    env = env_for(scenario, 1, teacher, lively(scenario, network=TALKING_BROKER).design)
    picks = Picks((advice := env.advice())[0])
    assert picks.talk.item() == (True, pytest.approx(0.3)) and picks.picks["probe"].sum() == 1
    env.step(advice)
    picks = Picks((advice := env.advice())[0])
    assert not picks.talk["goes_on"] and not picks.picks["probe"].any()
    env.step(advice)
    seen = env.games.game(0).observe()
    assert (seen.round, seen.warehouses["b"].stock["rice"].units, seen.coalitions[0].terms.split) == (
        1,
        2,
        0.7,
    )


def busy_moment(envs, has_talks=False):
    saved = lively(talks.lively(), network=TALKING_BROKER) if has_talks else TRAINED
    env = env_for(saved.scenario if has_talks else "crisis_coalition", envs, "adaptive", saved.design)
    layers = Layers(saved.weights)
    for _ in range(0 if has_talks else 9):
        outputs_in(env, layers)
        env.step(env.advice())
    return env, outputs_in(env, layers)


@pytest.mark.parametrize("has_talks", [False, pytest.param(True, marks=pytest.mark.integration)])
def test_the_gradient_agrees_with_differences(has_talks):
    env, outputs = busy_moment(6, has_talks)
    rng = np.random.default_rng(0)
    actions, drawn = env.head.draw(outputs, env.seen, rng)
    log_probs, gradients = env.head.score(outputs, env.seen, actions)
    assert log_probs == pytest.approx(drawn, abs=1e-3)
    direction = rng.normal(size=outputs.shape).astype("f4")
    direction[..., net.PRICE : net.PRICE + net.POINTS] = 0  # a pick takes its price as given
    direction[..., net.ALLY_PRICE : net.PRICE_SPREAD] = direction[..., net.FAIR : net.DEFER] = 0
    direction[..., : net.PROBE * has_talks] = 0
    up, down = (env.head.score(outputs + step * direction, env.seen, actions)[0] for step in (4e-3, -4e-3))
    slopes = (gradients * direction).sum(axis=(1, 2, 3))
    assert np.abs(slopes).max() > 1
    assert (up - down) / 8e-3 == pytest.approx(slopes, rel=0.03, abs=0.05)


def test_draws_follow_the_probabilities():
    """Only then is the mean of the log-probability's gradient 0, for the prices too."""
    env, outputs = busy_moment(1)
    seen, outputs = Seen(env.seen.observations.repeat(1500, 0)), outputs.repeat(1500, 0)
    actions, _ = env.head.draw(outputs, seen, np.random.default_rng(0))
    gradients = env.head.score(outputs, seen, actions)[1].reshape(1500, -1)
    common = gradients[:, gradients.std(axis=0) > 0.3]
    assert common.shape[1] > 10
    assert np.abs(common.mean(axis=0) / common.std(axis=0)).max() < 4.5 / 1500**0.5


def test_a_teachers_entries_become_picks():
    env = env_for("scarcity_negotiation", 1, "reactive")
    episode, kinds = env.games.game(0), set()
    for _ in range(12):
        proposal = supplymind.reactive(episode.observe())
        picks = Picks((advice := env.advice())[0]).picks
        entries = proposal["offer_matches"] + proposal["central_replenishments"]
        assert picks["units"][picks["kind"] > 0].tolist() == [entry["units"] for entry in entries]
        kinds |= set(picks["kind"].tolist())
        env.step(advice)
    assert len(kinds) == 3


@pytest.mark.parametrize("memory", [True, False])
def test_only_a_memory_makes_the_past_count(memory):
    saved = lively("hidden_motives", memory=memory)
    episode, seasoned = supplymind.Episode("hidden_motives", pool="train"), TrainedPolicy(saved)
    for step in episode.rollout("adaptive"):
        seasoned(step.observation)
        if episode.steps == 8:
            break
    step = episode.step({})
    outputs = []
    for policy in seasoned, TrainedPolicy(saved):
        outputs.append(
            policy._seat.network(policy._layers, policy._seat.observe(step.observation).observations)[0]
        )
    assert np.array_equal(*outputs) != memory
