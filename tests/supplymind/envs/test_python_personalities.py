"""Personalities that a registered policy plays."""

import json
import pickle
import random

import gymnasium
import numpy as np
import pytest
from pytest import approx

import supplymind
from supplymind import Episode, PartnerError, ScenarioError, UsageError, analysis
from supplymind.harness.core import registry

BASE = supplymind.load_task("cooperative_restock").scenario.changed(name="mine", rounds=8)
ORCHESTRATOR = "central_orchestrator"


def leave_it(observation):
    return {}


def miser(observation):
    if observation.phase == "publish":
        return {"offers": []}
    return {"replies": [{"proposal_id": each.proposal_id, "accept": False} for each in observation.proposals]}


class Moody:
    """Has a memory, and draws from a global generator."""

    calls = 0

    def __call__(self, observation):
        self.calls += 1
        return miser(observation) if self.calls % 3 and random.random() < 0.7 else {}


def bidder(observation):
    """Asks the sites in turn for a unit."""
    sites, sku = list(observation.warehouses), next(iter(observation.rules.skus))
    giver, receiver = (sites[(observation.round + step) % len(sites)] for step in (0, 1))
    deal = {"from_warehouse": giver, "to_warehouse": receiver, "sku": sku, "units": 1, "compensation": 4}
    return {"inventory_transfers": [deal]}


def with_policy(policy, base=BASE):
    """Half of the sites, by the mix."""
    supplymind.register("mine", policy)
    mix = dict.fromkeys(base.mix, 0) | {"cooperative": 1, "own": 1}
    return base.changed(personalities={"own": {"policy": "mine", "greed": [0.3, 0.4]}}, mix=mix)


def own_sites(trace):
    return [site for site, kind in trace.header["hidden"]["personalities"].items() if kind == "own"]


@pytest.mark.parametrize("task", ["cooperative_restock", "open_bargaining"])
def test_a_policy_that_leaves_all_to_its_script_changes_no_result_and_no_table(task):
    scenario = with_policy(leave_it, supplymind.load_task(task).scenario.changed(name="mine", rounds=8))
    plain = Episode(scenario.plain(), 1, trace=True).play(bidder)
    drawn = Episode(scenario, 1, trace=True).play(bidder)
    seated = Episode(scenario.plain(), 1, partners={"warehouses": leave_it}, trace=True).play(bidder)
    assert list(drawn.partners) == own_sites(plain.trace) != []
    assert analysis.proposals(plain)["reservation_price"].notna().any()
    for episode in drawn, seated:
        assert episode.total_reward == plain.total_reward
        assert analysis.proposals(episode).equals(analysis.proposals(plain))
        assert episode.trace.replay() is None


def test_it_plays_and_is_graded_as_the_same_line_up_is():
    scenario = with_policy(miser)
    drawn = Episode(scenario, 2, trace=True).play("random")
    partners = dict.fromkeys(own_sites(drawn.trace), miser)
    seated = Episode(scenario.plain(), 2, partners=partners).play("random")
    assert drawn.total_reward == seated.total_reward != Episode(scenario.plain(), 2).play("random").result
    assert dict(drawn.grade()) == approx(dict(seated.grade())) == dict(drawn.trace.grade())


def test_its_name_is_kept_and_its_price_only_where_the_script_answered():
    trace = Episode(with_policy(miser), 2, trace=True).play(bidder).trace
    deals = analysis.proposals(trace).query("status != 'illegal'")
    assert set(deals["personality"]) == {"own", "cooperative"}
    assert list(deals["reservation_price"].isna()) == list(deals["personality"] == "own")
    assert trace.partners == {} and trace.rounds[0]["personality_policies"] == dict.fromkeys(
        own_sites(trace), "mine"
    )


def test_a_partner_that_only_lies_keeps_its_scripts_prices():
    partners = {"warehouses": lambda observation: {"reports": {}}}
    deals = analysis.proposals(Episode(BASE, 2, partners=partners, trace=True).play(bidder))
    deals = deals.query("status != 'illegal'")
    assert deals["reservation_price"].notna().sum() == len(deals) > 0


def test_random_draws_and_memory_repeat_in_anchors_and_forks():
    scenario, before = with_policy(Moody), random.getstate()
    episode = Episode(scenario, 2, trace=True).play("reactive")
    assert random.getstate() == before
    assert episode.grade().normalized == 0
    assert episode.trace.fork(3, policy="reactive").trace.rounds == episode.trace.rounds


def test_a_named_partner_or_a_script_takes_the_policys_place():
    scenario = with_policy(miser)
    scripted = Episode(scenario, 2, partners={"warehouses": "script"}).play(bidder)
    assert scripted.total_reward == Episode(scenario.plain(), 2).play(bidder).total_reward


@pytest.mark.parametrize("trace", [None, True])
def test_the_single_envs_play_the_same(trace):
    scenario = with_policy(Moody)
    single = gymnasium.make("SupplyMind-v0", task=scenario, trace=trace)
    parallel = supplymind.parallel_env(scenario, open_agents=[ORCHESTRATOR], trace=trace)
    episode, rng = Episode(scenario, 2, pool="train"), np.random.default_rng(0)
    single.reset(seed=2)
    parallel.reset(seed=2)
    while not episode.done:
        action = rng.uniform(-1, 1, single.action_space.shape).astype(np.float32)
        seen, reward, *_ = single.step(action)
        by_agent, rewards, *_ = parallel.step({ORCHESTRATOR: action})
        assert reward == rewards[ORCHESTRATOR] == episode.step(action).reward
        assert (seen == by_agent[ORCHESTRATOR]).all()
    assert not trace or single.trace.replay() is parallel.trace.replay() is None


def test_a_trace_opens_without_the_policy_and_a_pickled_task_brings_it():
    scenario = with_policy(miser)
    episode = Episode(scenario, 2, trace=True).play(bidder)
    sent = pickle.dumps(episode.task)
    registry._registered.clear()
    registry.plugins.cache_clear()
    assert episode.trace.replay() is None and '"own"' in episode.trace.report().html
    with pytest.raises(ScenarioError, match=r"personalities\.own\.policy: 'mine' is not .* --plugin FILE"):
        Episode(scenario)
    with pytest.raises(UsageError, match=r"supplymind\.register"):
        episode.trace.fork(2)
    assert Episode(pickle.loads(sent), 2).play(bidder).total_reward == episode.total_reward


@pytest.mark.parametrize("name", ["os:system", "mine.py:act", "policy.npz", "llm", "adaptive"])
def test_a_scenario_can_name_no_code_and_no_model(name):
    with pytest.raises(ScenarioError, match=r"personalities\.own\.policy: .*supplymind\.register"):
        Episode(BASE.changed(personalities={"own": {"policy": name}}))


def test_a_policy_that_fails_is_named():
    with pytest.raises(PartnerError, match=r"\(mine\) failed in round 0: ZeroDivisionError"):
        Episode(with_policy(lambda observation: 1 / 0))


def test_what_runs_no_python_refuses():
    scenario = with_policy(miser)
    for make in (
        lambda: gymnasium.make_vec("SupplyMind-v0", 2, task=scenario),
        lambda: supplymind.parallel_batch(2, scenario),
        lambda: supplymind.best_replies("reactive", scenario),
    ):
        with pytest.raises(UsageError, match='vectorization_mode="sync"'):
            make()
    with pytest.raises(UsageError, match="cannot see the Python"):
        analysis.hindsight_bound(Episode(scenario))


@pytest.mark.integration
def test_the_server_plays_a_scenario_file(tmp_path, monkeypatch):
    from starlette.testclient import TestClient

    from supplymind.harness.serving.app import Server

    monkeypatch.setattr("supplymind.harness.serving.app.find_spec", lambda name: None)
    scenario = with_policy(Moody)
    (file := tmp_path / "mine.json").write_text(json.dumps(scenario.model_dump(mode="json")))
    episode = Episode(scenario, 2)
    with TestClient(Server(str(file))) as client:
        assert client.post("/reset?seed=2").json() == episode.observation.model_dump(mode="json")
        while not episode.done:
            action = bidder(episode.observation)
            reply = client.post("/step", json=action).json()
            assert reply["reward"]["step_reward"] == episode.step(action).reward
        assert client.get("/grade").json() == episode.grade().model_dump()  # from a worker process
        assert "<option>mine</option>" not in client.get("/ui").text
