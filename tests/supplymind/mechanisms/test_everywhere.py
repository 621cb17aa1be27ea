"""A mechanism in every way of playing."""

import copy
import json

import gymnasium
import numpy as np
import pytest
from pydantic import BaseModel

import supplymind
from supplymind import ActionError, Episode, Mechanism, MechanismError, ScenarioError, UsageError, analysis
from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from supplymind_agents.llm.briefings import briefing_for
from tests.supplymind.tables import busy
from tests.supplymind.talks import lively

BOTH = pytest.mark.parametrize("build", [busy, lively])
BUILT_IN = {name: {} for name in ("depot_auction", "open_market", "transfer_tax")}


class Ticket(BaseModel):
    stake: float


def lottery():
    """A class that no other process can import."""

    class Lottery(Mechanism):
        """Stakes go to a site drawn at random."""

        favour: float = 0.1
        action_model = Ticket
        _draws: list[str] = []  # noqa: RUF012

        def after(self, phase, market):
            if phase == "publish":
                market.change_trust("a", self.favour)
            if phase == "respond":
                self._draws.append(winner := market.rng.choice(market.sites))
                for seat, ticket in market.actions.items():
                    market.pay(seat, winner, min(ticket.stake, market.budget))
                market.add_to_term("holding_cost", len(market.actions) + market.rng.random())
                market.log(f"<b>{winner}</b> wins", players=sorted(market.actions))

        def observe(self, seat, market):
            return {"won": self._draws.count(seat), "draws": np.int64(len(self._draws))}

    supplymind.register("lottery", Lottery)
    return {"lottery": {}}


def staking(seen):
    return {
        "extras": {"lottery": {"stake": 1.5}},
        **({"keep_talking": True} if seen.agent == ORCHESTRATOR else {}),
    }


@BOTH
def test_one_that_does_nothing_changes_nothing(doing, build):
    episodes = [Episode(build(mechanisms=each), 3, trace=True).play("random") for each in ({}, doing())]
    assert episodes[0].grade() == episodes[1].grade()
    without, under = (episode.trace.rounds for episode in episodes)
    assert [line["public"].pop("mechanisms") for line in under] == [{"events": [], "moves": []}] * 14
    assert without == under


@pytest.mark.parametrize("task", ["scarcity_negotiation", "hidden_motives"])
def test_nor_a_tasks_cases_and_grades_for_which_nothing_is_searched_again(doing, task, tmp_path, monkeypatch):
    monkeypatch.delattr("supplymind.game.reference.Reference.__call__")
    (file := tmp_path / "mine.json").write_text(json.dumps({"extends": task, "mechanisms": doing()}))
    assert Episode(file, 4).play("noop").grade() == Episode(task, 4).play("noop").grade()


@BOTH
def test_nor_in_the_array_envs(doing, build):
    def gym_run(scenario):
        env, rng = gymnasium.make("SupplyMind-v0", task=scenario), np.random.default_rng(0)
        env.reset(seed=1)
        steps = (env.step(rng.uniform(-1, 1, env.action_space.shape)) for _ in range(14))
        return [(seen.tolist(), *rest) for seen, *rest in steps]

    def parallel_run(scenario):
        env, rng = supplymind.parallel_env(scenario), np.random.default_rng(0)
        env.reset(seed=1)
        steps = (
            env.step({a: rng.uniform(-1, 1, env.action_space(a).shape) for a in env.agents})
            for _ in range(40)
        )
        return [([each.tolist() for each in seen.values()], rewards) for seen, rewards, *_ in steps]

    for run in (gym_run, parallel_run):
        assert run(build()) == run(build(mechanisms=doing()))


@BOTH
def test_the_envs_play_as_an_episode_does(build):
    scenario = build(mechanisms=BUILT_IN | lottery())
    expected = Episode(scenario, 2, pool="train").play("noop").result
    assert expected != Episode(build(), 2, pool="train").play("noop").result
    single = gymnasium.make("SupplyMind-v0", task=scenario)
    single.reset(seed=2)
    assert sum(single.step(np.zeros(single.action_space.shape))[1] for _ in range(14)) == pytest.approx(
        expected
    )
    parallel, total = supplymind.parallel_env(scenario), 0
    parallel.reset(seed=2)
    while parallel.agents:
        total += parallel.step({})[1][ORCHESTRATOR]
    assert total == pytest.approx(expected)


def test_a_scenario_without_any_shows_no_sign_of_them():
    episode = Episode(busy(), trace=True)
    seen = episode.step({}).observation
    assert (seen.extras, seen.events, seen.rules.mechanisms) == ({}, [], {})
    for text in (seen.model_dump_json(), json.dumps([episode.trace.header, episode.trace.rounds])):
        assert not any(f'"{word}"' in text for word in ("mechanisms", "extras"))
    assert busy(mechanisms={}).fingerprint() == busy().fingerprint()


@BOTH
@pytest.mark.parametrize("partners", [{}, {"b": staking, DEPOT: staking}])
def test_traces_replay_fork_and_report(build, partners, tmp_path):
    scenario = build(mechanisms=BUILT_IN | lottery())
    episode = Episode(scenario, trace=tmp_path / "trace.jsonl", partners=partners).play(staking)
    trace = supplymind.Trace.load(tmp_path / "trace.jsonl")
    assert trace.replay() is None and trace.header["scenario"]["mechanisms"]["lottery"] == {"favour": 0.1}
    event = trace.rounds[3]["public"]["mechanisms"]["events"][-1]
    assert event["data"]["players"] == sorted([ORCHESTRATOR, *partners])
    assert f"lottery: {event['text']}" in trace.rounds[3]["events"]
    assert episode.observation.extras["lottery"] == {"won": 0, "draws": 14}
    assert trace.fork(5, policy=staking, partners=partners).result == pytest.approx(episode.result)
    assert "\\u003c/b> wins" in trace.report().html


def test_a_copy_and_a_new_episode_have_their_own_state():
    episode = Episode(busy(mechanisms=lottery()))
    episode.step({})
    results = [each.play("noop").result for each in (copy.deepcopy(episode), episode, Episode(episode.task))]
    assert len(set(results)) == 1 and episode.observation.extras["lottery"]["draws"] == 14


def test_reactive_is_0_and_the_plain_gap_is_the_scale():
    plain, under = (Episode(busy(mechanisms=each)).play("reactive").grade() for each in ({}, BUILT_IN))
    assert under.normalized == 0 and under.baseline_reward != plain.baseline_reward
    gap = plain.target_reward - plain.baseline_reward
    assert under.target_reward - under.baseline_reward == pytest.approx(gap)


def test_workers_are_sent_the_class():
    scenario = busy(mechanisms=lottery())
    results = supplymind.evaluate("noop", scenario, episodes=2, workers=2)
    expected = [Episode(scenario, seed).play("noop").result for seed in range(2)]
    assert list(results.episodes["reward"]) == pytest.approx(expected)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_stops_an_evaluation_and_is_no_policys(workers):
    class Broken(Mechanism):
        def after(self, phase, market):
            market.pay("a", "nowhere", 1)

    supplymind.register("broken", Broken)
    with pytest.raises(MechanismError, match="'broken'"):
        supplymind.evaluate("noop", busy(mechanisms={"broken": {}}), episodes=1, workers=workers)


@pytest.mark.parametrize(
    ("extras", "words"),
    [
        ({"raffle": {}}, "no mechanism 'raffle'"),
        ({"lottery": {"stake": "much"}}, "extras.lottery: stake"),
        ({"lottery": {"stake": float("nan")}}, "extras.lottery"),
        ({"lottery": 3}, "extras.lottery"),
        ({"depot_auction": {}}, "no action from the orchestrator"),
    ],
)
def test_a_malformed_extra_changes_nothing(extras, words):
    episode = Episode(busy(mechanisms=BUILT_IN | lottery()))
    before = episode.observation
    with pytest.raises(ActionError, match=words):
        episode.step({"extras": extras})
    assert episode.game.observe() == before


@pytest.mark.parametrize(
    ("mechanisms", "words"),
    [
        ({"transfer_tax": {"rate": 2}}, "transfer_tax: rate"),
        ({"transfer_tax": {"rat": 0.1}}, "Did you mean 'rate'"),
        ({"open_market": None}, "Write {}"),
        ({"tithe": {}}, "supplymind.register"),
        ({"os.system": {}}, "os.system"),
    ],
)
def test_a_scenarios_mistake_is_refused(mechanisms, words):
    with pytest.raises(ScenarioError, match=words):
        Episode(busy(mechanisms=mechanisms))


def test_a_mechanism_whose_hook_is_misnamed_is_refused():
    class Idle(Mechanism):
        def after_serve(self, market):
            market.pay("a", "b", 1)

    supplymind.register("idle", Idle)
    with pytest.raises(ScenarioError, match="Idle would do nothing"):
        busy(mechanisms={"idle": {}})


def test_what_cannot_run_python_refuses():
    scenario = busy(mechanisms=BUILT_IN)
    for refused in (
        lambda: gymnasium.make_vec("SupplyMind-v0", 2, task=scenario),
        lambda: supplymind.parallel_batch(2, scenario),
        lambda: supplymind.best_replies("reactive", scenario),
    ):
        with pytest.raises(UsageError, match="parallel_env"):
            refused()
    with pytest.raises(UsageError, match="mechanisms"):
        analysis.hindsight_bound(Episode(scenario))


@pytest.mark.integration
@BOTH
def test_the_server_plays_it_as_an_episode_does(build, tmp_path, monkeypatch):
    from starlette.testclient import TestClient

    from supplymind.harness.serving.app import Server

    monkeypatch.setattr("supplymind.harness.serving.app.find_spec", lambda name: None)
    scenario = build(rounds=3, mechanisms=BUILT_IN | lottery())
    (file := tmp_path / "mine.json").write_text(json.dumps(scenario.model_dump(mode="json")))
    episode = Episode(scenario, 2)
    with TestClient(Server(str(file))) as client:
        client.post("/reset?seed=2")
        assert client.post("/step", json={"extras": {"lottery": {}}}).status_code == 422
        while not episode.done:
            action = staking(episode.observation)
            expected = episode.step(action).observation.model_dump(mode="json")
            assert client.post("/step", json=action).json()["observation"] == expected
        assert client.get("/grade").json() == episode.grade().model_dump()


def test_a_model_is_told_of_it_and_can_act_in_it():
    env = supplymind.parallel_env(busy(mechanisms=BUILT_IN | lottery()))
    env.reset(seed=0)
    for _ in range(5):
        env.step({})
    for seat in (ORCHESTRATOR, DEPOT, "a"):
        briefing = briefing_for(env.typed_observation(seat))
        assert (
            'lottery: Stakes go to a site drawn at random. Its settings: {"favour": 0.1}' in briefing.rules()
        )
        assert '"draws": 1}' in briefing.situation() and 'wins"' in briefing.situation()
        assert ("depot_auction" in briefing.schema()["properties"]["extras"]["properties"]) == (seat == "a")
        action = briefing.read('{"extras": {"lottery": {"stake": 2}}}')
        assert briefing.fault(action) is None and action.extras == {"lottery": {"stake": 2}}
        with pytest.raises(ActionError, match="stake"):
            briefing.read('{"extras": {"lottery": {}}}')
