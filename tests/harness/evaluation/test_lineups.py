import copy
import json
import random

import pytest
from pytest import approx

import supplymind
from supplymind import Episode, Results, UsageError, cross_play, evaluate, testing
from supplymind.harness.errors import EvaluationWarning
from tests.supplymind.envs.by_hand import EXAMPLES, ORCHESTRATOR, TASK, liar, miser, room, utilities

HERE = {"workers": 1, "progress": False}
LINEUPS = {"scripts": {}, "$liars": {"warehouses": liar}}


def moody(obs):
    return miser(obs) if random.random() < 0.5 else {}


def counting():
    calls = []

    def partner(obs):
        calls.append(obs.agent)
        assert {*calls} == {obs.agent} and len(calls) <= 60
        return {}

    return partner


class Talker:
    waits_on_network = True

    def __init__(self):
        self.words = 0

    def __call__(self, obs):
        self.words += 2
        return {}

    def usage(self):
        return {"words": self.words}


def test_a_warehouses_rows_are_the_formula_worked_by_hand():
    results = evaluate(liar, TASK, 2, seat="warehouse_1", **HERE)
    for row in results.episodes.itertuples():
        default = {ORCHESTRATOR: supplymind.reactive}
        ours, theirs = utilities(default | {"warehouse_1": liar}, row.seed), utilities(default, row.seed)
        leads = [(ours[seat] - theirs[seat]) / room(row.seed) for seat in ("warehouse_1", ORCHESTRATOR)]
        assert [row.normalized, row.welfare_effect] == approx(leads)
    assert results.summary["welfare_effect"][0] == approx(results.episodes["welfare_effect"].mean())
    assert "as warehouse_1" in repr(results) and "effect on welfare" in repr(results)


@pytest.fixture(scope="module")
def crossed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cross")
    return cross_play(
        ["noop", "random"], LINEUPS, TASK, 2, out=folder / "run", trace=folder / "traces", **HERE
    ), folder


def test_cross_play_has_a_row_for_each_pair_and_scripts_give_the_plain_grades(crossed):
    matrix = crossed[0].matrix()
    assert (list(matrix.index), list(matrix.columns), len(crossed[0].summary)) == (
        ["noop", "random"],
        list(LINEUPS),
        4,
    )
    assert list(matrix["scripts"]) == list(
        evaluate(["noop", "random"], TASK, 2, **HERE).summary["normalized"]
    )
    alone = [
        Episode(TASK, seed, partners=LINEUPS["$liars"]).play("noop").grade().normalized for seed in (0, 1)
    ]
    assert matrix.loc["noop", "$liars"] == approx(sum(alone) / 2)
    lead = crossed[0].compare("random", "noop", lineup="$liars").mean
    assert lead == approx(matrix["$liars"].diff()["random"])
    with pytest.raises(UsageError, match="name the lineup"):
        crossed[0].compare("random", "noop")


def test_the_default_player_plays_once_for_all_policies_and_only_among_partners(crossed):
    journal = [json.loads(line) for line in (crossed[1] / "run" / "journal.jsonl").read_text().splitlines()]
    assert [(each["task"], each["seed"]) for each in journal if each["policy"] == "anchor:default"] == [
        (f"{TASK} among $liars", seed) for seed in (0, 1)
    ]
    assert len(journal) == 2 * 2 * 2 + 2


def test_cross_play_is_stored_traced_and_resumed(crossed):
    results, folder = crossed
    assert Results.load(folder / "run").to_json() == results.to_json()
    seated = [set(trace.partners.values()) for trace in supplymind.load_traces(folder / "traces")]
    assert (seated.count({"liar"}), seated.count(set())) == (4, 4)
    again = cross_play(["noop", "random"], LINEUPS, TASK, 2, out=folder / "run", **HERE)
    assert again.to_json() == results.to_json()
    with pytest.raises(UsageError, match=r"partners on .* has changed"):
        cross_play(
            ["noop", "random"], LINEUPS | {"$liars": {"warehouses": miser}}, TASK, 2, out=folder / "run"
        )


def test_the_heat_map_shows_each_cell(crossed):
    from matplotlib.figure import Figure

    ax = crossed[0].heatmap(ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert [float(text.get_text().split()[0]) for text in ax.texts] == approx(
        list(crossed[0].matrix().to_numpy().flat), abs=0.005
    )


@pytest.mark.integration
def test_results_do_not_depend_on_the_workers():
    one, two = (evaluate("random", TASK, 4, partners={"warehouses": moody}, workers=n) for n in (1, 2))
    assert one.to_json() == two.to_json()


def test_a_closure_is_shared_by_no_two_seats_or_episodes():
    assert not evaluate("noop", TASK, 2, partners={"warehouses": counting()}, **HERE).failures


def test_each_seat_has_its_counts():
    summary = evaluate(
        Talker, TASK, 2, partners={"warehouse_0": Talker, "central_depot": Talker}, **HERE
    ).summary
    assert summary.loc[0, ["words", "warehouse_0/words", "central_depot/words"]].tolist() == [60, 120, 60]


def test_a_partners_failure_is_reported_as_its_own_and_does_not_pay():
    def allergic(obs):
        assert not any(each.kind == "transfer" for each in obs.proposals)
        return {}

    with pytest.warns(EvaluationWarning, match="Beside random, the partner in warehouse_.* failed 1 of 1"):
        results = evaluate(["random", "noop"], TASK, 1, partners={"warehouses": allergic}, **HERE)
    failed, idle = results.episodes.itertuples()
    assert failed.failed_seat.startswith("warehouse_") and "in allergic" in failed.error
    assert failed.normalized <= idle.normalized and not idle.failed


def test_seats_as_labels_are_refused():
    with pytest.raises(UsageError, match="give partners="):
        evaluate({ORCHESTRATOR: "noop", "warehouse_0": "noop"}, TASK, 1, **HERE)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluate("adaptive", TASK, seat="warehouse_0"), "only the orchestrator's seat"),
        (lambda: evaluate("noop", TASK, partners={"depot": liar}), "unknown seat 'depot'"),
        (lambda: cross_play("noop", {"warehouses": liar}, TASK), "must map names to partners"),
        (lambda: evaluate("noop", TASK, 1, **HERE).matrix(), "only the results of cross_play"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(UsageError, match=message):
        call()


def test_a_warehouse_can_be_checked_in_a_test_suite():
    testing.check_policy(
        liar, TASK, 1, seat="warehouse_0", partners={"warehouses": miser}, deterministic=False
    )
    with pytest.raises(AssertionError, match="round 0: ActionError"):
        testing.check_policy(lambda obs: {"reports": {"gold": {}}}, TASK, 1, seat="warehouse_0")
    with pytest.raises(AssertionError, match="not shown to beat"):
        testing.assert_beats("script", "script", TASK, 2, seat="warehouse_0", workers=1)


def test_the_commands_take_a_line_up(command):
    lineup = [
        "--seat",
        "warehouse_1",
        "--policy",
        f"{EXAMPLES}/partners.py:liar",
        "--partner",
        f"{ORCHESTRATOR}=random",
    ]
    expected = Episode(TASK, seat="warehouse_1", partners={ORCHESTRATOR: "random"}).play(liar).grade()
    assert json.loads(command("run", TASK, "--json", *lineup).out).items() >= dict(expected).items()
    assert command("run", TASK, *lineup).out.count("Round ") == 30
    summary = json.loads(command("eval", TASK, "--json", "--episodes", "1", "--workers", "1", *lineup).out)
    assert summary[0]["normalized"] == approx(expected.normalized)
    assert "named twice" in command("run", TASK, *lineup, "--partner", f"{ORCHESTRATOR}=noop").err


def tiring():
    """Sells at any price for 20 decisions, and then never again."""
    decisions = 0

    def partner(obs):
        nonlocal decisions
        decisions += 1
        if obs.phase == "publish":
            return {}
        return {"replies": [{"proposal_id": p.proposal_id, "accept": decisions <= 20} for p in obs.proposals]}

    return partner


def test_a_closure_with_state_gives_one_result_in_an_episode_and_an_evaluation():
    partners = {"warehouses": tiring()}
    by_hand = utilities(
        {ORCHESTRATOR: supplymind.reactive} | {f"warehouse_{n}": tiring() for n in range(5)}, 0
    )
    for _ in range(2):
        grade = Episode(TASK, partners=partners).play("reactive").grade()
        assert (grade.raw_reward, grade.normalized) == (approx(by_hand[ORCHESTRATOR]), 0)
    row = evaluate("reactive", TASK, 1, partners=partners, **HERE).episodes.iloc[0]
    assert (row.reward, row.normalized) == (grade.raw_reward, 0)


def test_a_copy_of_an_episode_has_its_own_closures():
    episode = Episode(TASK, partners={"warehouses": tiring()})
    other = copy.copy(episode).play("reactive")
    assert episode.play("reactive").result == other.result


def test_a_partner_without_state_in_its_code_keeps_its_class():
    assert type(Episode(TASK, partners={"warehouse_0": Talker}).partners["warehouse_0"]) is Talker


def test_each_partner_and_seat_has_its_own_helper(tmp_path):
    partners = {}
    for seat, folder, step in [("warehouse_0", "a", 1), ("warehouse_1", "a", 1), ("warehouse_2", "b", 10)]:
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "helper.py").write_text(f"STEP, total = {step}, 0")
        (tmp_path / folder / "partner.py").write_text(
            "import helper\nclass Counts:\n"
            " def __call__(self, obs):\n  helper.total += helper.STEP\n  return {}\n"
            " def usage(self): return {'total': helper.total}"
        )
        partners[seat] = f"{tmp_path / folder}/partner.py:Counts"
    episode = Episode(TASK, partners=partners).play("noop")
    copied = copy.copy(Episode(TASK, partners=partners)).play("noop")
    for each in (episode, copied):
        assert [partner.usage()["total"] for partner in each.partners.values()] == [60, 60, 600]
    summary = evaluate("noop", TASK, 2, partners=partners, **HERE).summary
    assert [summary[f"{seat}/total"][0] for seat in partners] == [60, 60, 600]


@pytest.mark.filterwarnings("ignore::supplymind.ScenarioWarning")
@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.integration)])
def test_registered_python_is_graded_as_in_an_episode(workers, tmp_path):
    supplymind.register("tiring", tiring())
    supplymind.register("idler", lambda obs: {})
    base = supplymind.load_task(TASK).scenario
    mix = dict.fromkeys(base.mix, 0) | {"tired": 1}
    scenario = base.changed(rounds=12, personalities={"tired": {"policy": "tiring"}}, mix=mix)
    results = evaluate(["idler", "reactive"], scenario, 1, workers=workers, out=tmp_path)
    expected = Episode(scenario).play("noop").grade().normalized
    assert list(results.episodes.normalized) == approx([expected, 0])
    supplymind.register("tiring", liar)
    with pytest.raises(UsageError, match="the plug-in tiring has changed"):
        evaluate(["idler", "reactive"], scenario, 1, workers=workers, out=tmp_path)
