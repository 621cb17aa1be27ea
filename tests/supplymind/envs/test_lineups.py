"""Any policy in any seat. Expected grades come from loops over `parallel_env` with every seat open."""

import copy
import pickle
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from pytest import approx

import caravan
import fleetmind
import supplymind
from supplymind import Episode, PartnerError, UsageError, analysis
from tests.supplymind.envs.by_hand import DEPOT, EXAMPLES, ORCHESTRATOR, TASK, liar, miser, room, utilities


class Counting:
    """Lies more with every call, so a shared state would show."""

    def __init__(self):
        self.calls = 0

    def __call__(self, obs):
        self.calls += 1
        return {"reports": {sku: {"waiting": self.calls} for sku in obs.needs}}

    def usage(self):
        return {"calls": self.calls}

    def remarks(self):
        return {"thought": f"call {self.calls}"}


def test_an_orchestrators_grade_is_its_lead_over_reactive_among_the_same_partners():
    partners = {"warehouse_0": liar, "warehouse_1": miser}
    ours, default = (
        utilities({ORCHESTRATOR: policy, **partners})[ORCHESTRATOR]
        for policy in (dict_of_nothing, supplymind.reactive)
    )
    episode = Episode(TASK, partners=partners).play("noop")
    grade = episode.grade()
    assert (grade.raw_reward, grade.baseline_reward, episode.total_reward) == approx((ours, default, ours))
    assert grade.normalized == approx((ours - default) / room())
    assert default != approx(episode.case.anchors.baseline)


def dict_of_nothing(obs):
    return {}


@pytest.mark.parametrize(("seat", "policy", "steps"), [("warehouse_2", liar, 60), (DEPOT, miser, 30)])
def test_a_partners_grade_is_its_lead_over_its_script(seat, policy, steps):
    others = {ORCHESTRATOR: supplymind.reactive, "warehouse_0": liar}
    ours, default = utilities(others | {seat: policy}), utilities(others)
    episode = Episode(TASK, seat=seat, partners={"warehouse_0": liar}).play(policy)
    grade = episode.grade()
    assert (episode.steps, episode.total_reward) == (steps, approx(ours[seat]))
    assert grade.normalized == approx((ours[seat] - default[seat]) / room())
    assert grade.welfare_effect == approx((ours[ORCHESTRATOR] - default[ORCHESTRATOR]) / room())
    assert grade.normalized != 0 != grade.welfare_effect


def test_scripts_in_every_seat_change_no_grade():
    scripts = {"warehouses": "script", DEPOT: "script"}
    assert Episode(TASK, partners=scripts).play("random").grade() == Episode(TASK).play("random").grade()
    assert Episode(TASK, seat="warehouse_1", partners=scripts).play("script").grade().normalized == 0


def test_a_pettingzoo_env_grades_its_one_open_seat_alike():
    env = supplymind.parallel_env(
        TASK, open_agents=["warehouse_2"], partners={"warehouses": miser}, pool="test"
    )
    env.reset(seed=0)
    while env.agents:
        env.step({"warehouse_2": liar(env.typed_observation("warehouse_2"))})
    assert env.grade() == Episode(TASK, seat="warehouse_2", partners={"warehouses": miser}).play(liar).grade()
    with pytest.raises(UsageError, match="others played warehouse_2"):
        env.grade(ORCHESTRATOR)


def test_warehouses_that_play_together_are_graded_as_a_team():
    team, env = (
        ["warehouse_1", "warehouse_2"],
        supplymind.parallel_env(TASK, partners={ORCHESTRATOR: "reactive"}, pool="test"),
    )
    env.reset(seed=0)
    while env.agents:
        env.step({seat: liar(env.typed_observation(seat)) for seat in team})
    lying, scripted = (
        Episode(TASK, partners=each).play("reactive") for each in (dict.fromkeys(team, liar), {})
    )
    anchors = scripted.grade()
    room = anchors.target_reward - anchors.baseline_reward
    gains = {
        seat: total - scripted.game.total_utilities()[seat]
        for seat, total in lying.game.total_utilities().items()
    }
    assert env.grade().normalized == approx((gains["warehouse_1"] + gains["warehouse_2"]) / 2 / room) != 0
    assert env.grade().welfare_effect == approx(gains[ORCHESTRATOR] / room)
    sites = env.network.warehouses
    assert env.grade("warehouses").normalized == approx(sum(map(gains.get, sites)) / len(sites) / room)


@pytest.mark.parametrize("seat", [ORCHESTRATOR, DEPOT, "warehouse_1"])
def test_an_array_policy_plays_as_it_does_in_an_open_seat(seat):
    env = supplymind.parallel_env(TASK, open_agents=[seat], pool="test")
    size = env.action_space(seat).shape[0]

    def act(observation):
        return np.sin(np.arange(size) + float(observation.sum()))

    observations, _ = env.reset(seed=0)
    while env.agents:
        observations, *_ = env.step({seat: act(observations[seat])})
    seated = Episode(TASK, seat="warehouse_0", partners={seat: supplymind.array_policy(act)}).play("script")
    assert seated.game.total_utilities() == env.game.total_utilities()
    assert Episode(TASK, seat=seat).play(supplymind.array_policy(act)).grade() == env.grade()


@pytest.mark.parametrize("policy", [Counting, Counting()])
def test_each_seat_of_each_episode_has_an_instance_of_its_own(policy):
    for _ in range(2):
        episode = Episode(TASK, partners={"warehouses": policy, "warehouse_1": "script"}).play("noop")
        episode.grade()
        sites = [name for name in episode.task.scenario.warehouses if name != "warehouse_1"]
        assert episode.partner_usage == {site: {"calls": 60} for site in sites}
        assert {partner.calls for partner in episode.partners.values()} == {60}


def test_a_files_variables_are_not_shared_either(tmp_path):
    (tmp_path / "p.py").write_text(
        "seen = []\ndef p(obs):\n    seen.append(obs.agent)\n"
        "    assert {*seen} == {obs.agent} and len(seen) <= 60\n    return {}\n"
    )
    assert (
        Episode(TASK, partners={"warehouses": f"{tmp_path}/p.py:p"}).play("reactive").grade().normalized == 0
    )


def test_a_partner_that_cannot_be_copied_plays_with_a_warning():
    stuck = Counting()
    stuck.lock = threading.Lock()
    with pytest.warns(UserWarning, match="cannot be copied"):
        episode = Episode(TASK, partners={"warehouse_0": stuck})
    seated = episode.partners["warehouse_0"]
    assert (stuck.calls, seated.calls, seated.lock) == (0, 1, stuck.lock)


def test_a_partner_sees_its_own_view_and_nobodys_coming_move():
    class Spy:
        def __call__(self, obs):
            self.seen = obs
            return liar(obs)

    seen = [spy.seen for spy in Episode(TASK, partners={"warehouses": Spy}).partners.values()]
    env = supplymind.parallel_env(TASK, pool="test")
    env.reset(seed=0)
    assert seen == [env.typed_observation(site) for site in env.scenario.warehouses]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"partners": {"warehouse_9": liar}}, "unknown seat 'warehouse_9'"),
        ({"seat": "warehouses"}, "unknown seat 'warehouses'"),
        ({"seat": "warehouse_0", "partners": {"warehouse_0": liar}}, "named twice"),
        ({"partners": {ORCHESTRATOR: "adaptive"}}, "named twice"),
        ({"partners": {"warehouses": "adaptive"}}, "only the orchestrator's seat"),
        ({"partners": {DEPOT: supplymind.reactive}}, "only the orchestrator's seat"),
        ({"partners": {DEPOT: f"{EXAMPLES}/haggler.py:Haggler"}}, "only the orchestrator's seat"),
        ({"partners": {DEPOT: f"{EXAMPLES}/partners.py:GrudgeBearer"}}, "a policy for a warehouse"),
        ({"seat": DEPOT, "partners": {ORCHESTRATOR: "script"}}, "for a depot or a warehouse"),
        ({"partners": [liar]}, "must map seats to policies"),
    ],
)
def test_a_wrong_line_up_is_refused_before_any_play(options, message):
    with pytest.raises(UsageError, match=message):
        Episode(TASK, **options)


def test_the_graded_seat_and_a_game_of_one_seat_refuse_too():
    with pytest.raises(UsageError, match="only the orchestrator's seat"):
        Episode(TASK, seat="warehouse_0").play("adaptive")
    with pytest.raises(UsageError, match="has one seat"):
        Episode("task_easy", partners={"warehouses": liar})


@pytest.mark.parametrize(
    ("fault", "cause"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: {"x": 1}, "malformed")]
)
def test_a_partners_failure_names_its_seat(fault, cause):
    def flaky(obs):
        return fault() if obs.round == 3 else {}

    with pytest.raises(PartnerError, match=rf"warehouse_1 \(flaky\) failed in round 3: .*{cause}") as caught:
        Episode(TASK, partners={"warehouse_1": flaky}).play("reactive")
    assert pickle.loads(pickle.dumps(caught.value)).seat == "warehouse_1"


@pytest.mark.parametrize(
    ("seat", "name"),
    [
        ("warehouses", "liar"),
        ("warehouses", "miser"),
        ("warehouses", "GrudgeBearer"),
        (DEPOT, "obliging_depot"),
    ],
)
def test_the_example_partners_play(seat, name):
    from agents.examples.haggler import Haggler

    partners = {seat: f"{EXAMPLES}/partners.py:{name}"}
    among, alone = (Episode("crisis_coalition", 1, partners=each) for each in (partners, None))
    assert among.play(Haggler).result != alone.play(Haggler).result


@pytest.fixture(scope="module")
def recorded():
    partners = {"warehouse_0": liar, "warehouse_1": Counting}
    return Episode(TASK, partners=partners, trace=True).play("reactive"), partners


def test_a_trace_says_who_sat_where_and_keeps_both_remarks_of_a_round(recorded):
    trace = recorded[0].trace
    assert (trace.policy, trace.seat, trace.partners) == (
        "reactive",
        None,
        {"warehouse_0": "liar", "warehouse_1": "Counting"},
    )
    assert trace.rounds[1]["remarks"] == {
        "warehouse_1 thought (publish)": "call 3",
        "warehouse_1 thought": "call 4",
    }
    assert trace.replay() is None
    honesty = analysis.honesty(trace).set_index("site")["personality"]
    assert list(honesty[:3]) == ["liar", "Counting", trace.header["hidden"]["personalities"]["warehouse_2"]]
    assert '"players":{"warehouse_0":"liar"' in trace.report().html


def test_a_fork_with_the_same_partners_goes_on_as_the_episode_did(recorded):
    episode, partners = recorded
    branch = episode.trace.fork(12, policy="reactive", partners=partners)
    assert branch.trace.rounds == episode.trace.rounds
    assert branch.grade() == episode.grade() == episode.trace.grade(partners)
    with pytest.raises(UsageError, match="only the names of these partners"):
        episode.trace.fork(12)
    with pytest.raises(UsageError, match="Fork with the same partners"):
        episode.trace.fork(12, policy="reactive", partners={}).grade()


@pytest.mark.parametrize(("seat", "policy"), [("warehouse_2", Counting), (DEPOT, miser)])
def test_another_seats_trace_forks_and_grades_with_built_in_partners(seat, policy, tmp_path):
    file = tmp_path / "seat.jsonl"
    episode = Episode(TASK, seat=seat, partners={ORCHESTRATOR: "random"}, trace=file).play(policy)
    trace = supplymind.Trace.load(file)
    assert (trace.seat, trace.players) == (seat, {ORCHESTRATOR: "random", seat: policy.__name__})
    assert trace.replay() is None
    assert dict(trace.grade("same")) == approx(dict(episode.grade()))
    branch = trace.fork(7, policy=policy)
    assert (branch.trace.rounds, branch.total_reward) == (trace.rounds, approx(episode.total_reward))


def test_a_trace_cannot_name_code_to_run(recorded):
    trace = copy.deepcopy(recorded[0].trace)
    for line in trace.rounds:
        line["partners"] = dict.fromkeys(line["partners"], f"{Path(__file__)}:Counting")
    with pytest.raises(UsageError, match="only the names"):
        trace.grade("same")


@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make("SupplyMind-v0"),
        lambda: gymnasium.make("Fleetmind-v0"),
        lambda: supplymind.parallel_env(partners={"warehouse_0": Counting}),
        supplymind.env,
        fleetmind.parallel_env,
        caravan.env,
    ],
)
def test_a_copy_of_an_env_has_a_game_of_its_own(make):
    env = make()
    env.reset(seed=0)
    twin = copy.copy(env)
    assert twin.game is not env.game
    assert twin.game.observe() == env.game.observe()
