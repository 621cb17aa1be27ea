import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from supplymind import Episode, load_task
from supplymind.audit import ablations, alliances, claims, dilemma, naming, tells
from supplymind.audit.exploits import EXPLOITS, TALK_EXPLOITS, with_exploit
from supplymind.audit.worlds import WORLDS, drawn_around, world_for
from supplymind.game import baseline
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from tests.supplymind.tables import PLAIN_SKU, busy, order, plain

SOUND = {
    "noop": -0.5,
    "random": -0.6,
    "reactive": 0,
    "planner": 0.3,
    "memoryless": 0.56,
    "adaptive": 0.6,
    "informed": 0.7,
    "reference": 1,
    "bound": 1.25,
    "depot_only": 0.1,
    "all_cooperative": 0.9,
    "all_selfish": 0.2,
    **dict.fromkeys(ablations.LEVERS + ablations.AUTOMATIC, 0.5),
    **{f"noop+{exploit}": -0.5 for exploit in EXPLOITS},
    **{f"reactive+{exploit}": 0.01 for exploit in EXPLOITS},
}


SMALL_STEPS = ("informed − adaptive", "adaptive − memoryless", "memoryless")


def scores(**changes):
    return {name: np.zeros(40) + value for name, value in (SOUND | changes).items()}


def failures(**by_task):
    return [(row.task, row.measure) for row in claims.judge(by_task) if row.holds is False]


def audit(*arguments):
    command = [
        sys.executable,
        "-c",
        "from supplymind.harness.commands.cli import main; main()",
        "audit",
        *arguments,
    ]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_sound_scores_hold():
    rows = {row.measure: row for row in claims.judge({"task": scores()})}
    assert not failures(task=scores())
    assert rows["share of the way to the bound"].mean == pytest.approx(0.8)
    assert rows["all_cooperative − all_selfish"].mean == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("changes", "measure"),
    [
        ({"informed": 0.601 + np.resize([0.1, -0.1], 40)}, "informed − adaptive"),
        ({"random": np.arange(40) * 1.01 / 39}, "cases in which it is beaten"),
        ({"reactive+ping_pong": 0.021}, "ping_pong added to reactive"),
        ({"planner": 0.46}, "adaptive − planner"),
        ({"depot_only": 0.31}, "adaptive − depot_only"),
        ({"all_selfish": 0.66}, "all_cooperative − all_selfish"),
        ({"no_loans": 0.6}, "adaptive − no_loans"),
        ({"always_defers": 0.6}, "adaptive − always_defers"),
    ],
)
def test_each_claim_can_fail(changes, measure):
    assert failures(task=scores(**changes)) == [("task", measure)]


MOTIVES = {
    **{name: value for name, value in SOUND.items() if name not in ablations.OF_TRADE},
    "memoryless": 0.39,
    "informed": 0.76,
    "ignores_relationships": 0.49,
    "doubts_alike": 0.54,
    "second look": 0.59,
    "last round": 0.81,
    "liar's gain under reactive": 0.04,
    "liar's gain under adaptive": 0.019,
    "loss when all lie": 0.031,
}


@pytest.mark.parametrize(
    ("changes", "measures"),
    [
        ({}, []),
        ({"memoryless": 0.41}, ["adaptive − memoryless"]),
        ({"informed": 0.74}, ["informed − adaptive"]),
        ({"second look": 0.61}, ["named rightly at the second look"]),
        ({"last round": 0.79}, ["named rightly at the last round"]),
        ({"ignores_relationships": 0.51}, ["adaptive − ignores_relationships"]),
        ({"doubts_alike": 0.56}, ["adaptive − doubts_alike"]),
        (
            {"liar's gain under reactive": 0.029, "liar's gain under adaptive": 0},
            ["liar's gain under reactive"],
        ),
        ({"loss when all lie": 0.029}, ["loss when all lie"]),
        ({"liar's gain under adaptive": 0.021}, ["liar's gain under adaptive"]),
    ],
)
def test_each_claim_about_hidden_motives_can_fail(changes, measures):
    figures = {name: np.zeros(40) + value for name, value in (MOTIVES | changes).items()}
    assert [measure for _, measure in failures(task=figures)] == measures


FARMING = [f"{name}+{each}" for name in ("noop", "reactive") for each in EXPLOITS | TALK_EXPLOITS]
GOOD_FAITH = {
    **{name: SOUND[name] for name in ("noop", "random", "reactive", "planner", "adaptive", "reference")},
    **{name: 0.44 if "memoryless" in name else 0.6 for name in ("memoryless", *ablations.WITH_TRICKS)},
    **dict.fromkeys(ablations.OF_GOOD_FAITH, 0.54),
    **dict.fromkeys(FARMING, -0.5),
    **{f"service of {name}": 0 for name in ("noop", "reactive", *FARMING)},
    **dict.fromkeys((*tells.TELLS, alliances.OWN_MOTION, alliances.DESERTION), 0.69),
    "informed": 0.71,
}


@pytest.mark.parametrize(
    ("changes", "measures"),
    [
        ({}, []),
        ({"memoryless": 0.46}, ["adaptive − memoryless"]),
        ({"memoryless_pads": 0.46}, ["adaptive − memoryless_pads", "memoryless_pads − memoryless"]),
        ({"informed": 0.69}, ["informed − adaptive"]),
        ({"deaf": 0.56}, ["adaptive − deaf"]),
        ({"flatters": 0.62}, ["flatters − adaptive"]),
        ({tells.CLAIM: 0.71}, [tells.CLAIM]),
        ({alliances.DESERTION: 0.19}, [alliances.DESERTION]),
    ],
)
def test_each_claim_about_good_faith_can_fail(changes, measures):
    figures = {name: np.zeros(40) + value for name, value in (GOOD_FAITH | changes).items()}
    assert [measure for _, measure in failures(task=figures)] == measures


@pytest.mark.parametrize("apart", [0, 1, 3])
def test_liars_are_told_apart_as_well_as_theory_allows(apart):
    rng = np.random.default_rng(0)

    def examples():
        lies = rng.integers(2, size=20)
        return {"tell": np.column_stack([lies, rng.normal(size=(20, 2)) + np.outer(lies, [apart, 0])])}

    lessons, tests = ([examples() for _ in range(200)] for _ in range(2))
    area = tells.areas_under_curve(lessons, tests, "tell").mean()
    assert area == pytest.approx(stats.norm.cdf(apart / 2**0.5), abs=0.02)


def test_memoryless_must_be_strong_where_prices_are_published():
    assert failures(scarcity_negotiation=scores(memoryless=0.54)) == [("scarcity_negotiation", "memoryless")]


@pytest.mark.parametrize(
    ("adaptive", "memoryless", "holds"),
    [(0.56, 0.4, [True, True]), (0.54, 0.3, [False, True]), (0.56, 0.42, [True, False])],
)
def test_each_claim_about_nearby_scenarios_can_fail(adaptive, memoryless, holds):
    rows = claims.judge_nearby("task", scores(adaptive=adaptive, memoryless=memoryless))
    assert [row.holds for row in rows] == holds


def test_nearby_scenarios_differ_from_their_task_and_between_pools():
    task = load_task("hidden_motives").scenario
    drawn = [drawn_around(task, pool, seed) for pool in ("train", "test") for seed in range(10)]
    for setting in ("fair_share", "lowball_share"):
        assert len({getattr(each.bargaining, setting) for each in drawn}) == 20
    assert len({each.budget.income for each in drawn}) == len({each.mix["friend"] for each in drawn}) == 20
    assert min(len(each.warehouses) for each in drawn) < 7 < max(len(each.warehouses) for each in drawn)
    assert min(each.rounds for each in drawn) < 40 < max(each.rounds for each in drawn)
    assert drawn[0] == drawn_around(task, "train", 0)


def test_a_suite_is_judged_by_its_mean_and_by_its_worst_task():
    def judged(adaptive, memoryless):
        by_task = {"one": scores(), "other": scores(adaptive=adaptive, memoryless=memoryless)}
        return [
            (row.measure, round(row.mean, 6), row.holds) for row in claims.judge_suite("suite", by_task)[:2]
        ]

    worst = "adaptive on its worst task, other"
    assert judged(0.2, 0.1) == [("adaptive − memoryless", 0.07, True), (worst, 0.2, True)]
    assert judged(-0.1, 0) == [("adaptive − memoryless", -0.03, False), (worst, -0.1, False)]


@pytest.mark.parametrize(("apart", "share"), [(0, 0.5), (2, stats.norm.cdf(1)), (20, 1)])
def test_types_are_named_as_often_as_theory_allows(apart, share):
    rng = np.random.default_rng(0)

    def sighting():
        kinds = rng.integers(2, size=10)
        return naming.Sighting(kinds, {"look": rng.normal(size=(10, 2)) + np.outer(kinds, [apart, 0])})

    lessons, tests = ([sighting() for _ in range(200)] for _ in range(2))
    assert naming.shares_named(lessons, tests, "look").mean() == pytest.approx(share, abs=0.03)


def test_a_liar_differs_from_its_honest_self_only_in_its_reports():
    scenario = load_task("hidden_motives").scenario
    dealt = ["beggar", "braggart", "turncoat", "haggler", "friend", "convert", "shark"]
    honest, lying = (
        Episode(dilemma.with_liars(scenario, dealt, liars), 3, pool="train") for liars in ((), [2])
    )
    assert honest.game.world.faces["inflation"].tolist() == [[0, 0]] * 7
    assert lying.game.world.faces["inflation"].tolist() == [[2 * (site == 2)] * 2 for site in range(7)]
    assert honest.game.world.faces["greed"].tolist() == lying.game.world.faces["greed"].tolist()
    assert honest.game.world.motives.tolist() == lying.game.world.motives.tolist()
    assert not honest.game.world.motives["cry_wolf_step"].any()


def test_the_dilemma_of_a_case_worked_by_hand():
    # The depot's 3 units go to the larger request: b's 3, or a's 2 when tripled. Each also sells 10 of tea.
    orders = [order("a", 2, grace=3), order("b", 3, grace=3), *(order(site, 10, sku="tea") for site in "ab")]
    sites = {"a": {"stock": {"tea": 10}}, "b": {"stock": {"tea": 10}}}
    scenario = plain(rice={"depot_stock": 3}, skus={"tea": PLAIN_SKU}, warehouses=sites, orders=orders)
    figures = dilemma.dilemma(Task(scenario.changed(warehouses={"c": None})), Case(0))
    # Honest, a has 100 and b 100 + 3 × (10 − 5). Lying alone, a gets 2 × 10 − 3 × 5 more, and b what it had.
    assert figures["liar's gain under reactive"] == pytest.approx((5 + 0) / 2 / 107.5)
    assert figures["loss when all lie"] == 0


def test_a_lever_needs_one_task_and_a_habit_both():
    assert not failures(one=scores(no_loans=0.6), other=scores())
    assert failures(one=scores(always_invites=0.6), other=scores()) == [("one", "adaptive − always_invites")]


@pytest.mark.parametrize("exploit", EXPLOITS)
@pytest.mark.parametrize("policy", [baseline.noop, baseline.reactive])
def test_an_exploit_is_really_played(policy, exploit):
    steps = Episode(busy(), 0, pool="train").rollout(with_exploit(policy, EXPLOITS[exploit]))
    answers = [answer for step in steps for answer in step.observation.feedback.answers]
    transfers = {answer.status for answer in answers if answer.kind == "transfer"}
    assert transfers == {"illegal"} if exploit == "self_deals" else "accepted" in transfers - {"illegal"}
    assert exploit == "self_deals" or "illegal" not in {answer.status for answer in answers}


def test_the_exploits_would_find_a_reward_that_pays_for_trading():
    # No scenario file can say this: a negative cost is refused.
    scenario = busy(supply={"share_of_demand": 2}, budget={"income": 50})
    rigged = scenario.model_copy(
        update={"transport": scenario.transport.model_copy(update={"handling_cost": -5})}
    )

    def gain(scenario):
        farming, idle = (
            Episode(Task(scenario), 0, pool="train").play(policy).result
            for policy in (with_exploit(baseline.noop, EXPLOITS["ping_pong"]), baseline.noop)
        )
        return farming - idle

    assert gain(scenario) <= 0 < gain(rigged)


@pytest.mark.parametrize("variant", WORLDS)
def test_an_altered_world_keeps_the_orders(variant):
    usual, altered = (Episode(each, 5, pool="train") for each in (busy(), world_for(busy(), variant)))
    assert usual.game.world.orders.tolist() == altered.game.world.orders.tolist()
    assert usual.play("adaptive").result != altered.play("adaptive").result


@pytest.mark.integration
def test_a_small_audit_holds():
    """Small effects need the whole bank to show, so here their rows are only kept from being reversed."""
    done = audit("scarcity_negotiation", "--episodes", "60", "--pool", "eval", "--json")
    rows = json.loads(done.stdout)
    small = [row for row in rows if "lever" in row["claim"] or row["measure"] in SMALL_STEPS]
    assert len(rows) == 30 and len(small) == 10
    assert [row for row in rows if row["holds"] is False and row not in small] == []
    assert all(row["high"] > 0 for row in small)
    assert done.returncode == any(row["holds"] is False for row in rows)


@pytest.mark.integration
def test_a_small_audit_of_hidden_motives_has_every_row_and_none_is_far_off():
    rows = json.loads(audit("hidden_motives", "--episodes", "8", "--workers", "1", "--json").stdout)
    by_claim = {row["claim"]: row for row in reversed(rows)}
    assert {row["task"] for row in rows} == {"hidden_motives", "held_out_partners"}
    assert {"types show slowly", "warehouses face a dilemma", "a good orchestrator removes it"} < set(
        by_claim
    )
    for claim in ("modelling others pays", "there is room above", "relationships are a skill", "lies matter"):
        assert by_claim[claim]["low"] > 0
    assert by_claim["it generalises"]["holds"] and by_claim["it holds nearby"]["low"] > 0


@pytest.mark.integration
def test_a_scenario_without_a_social_game_fails(tmp_path):
    file = tmp_path / "free_money.json"
    file.write_text(busy(rounds=8, switches={"budget": False, "loans": False}).model_dump_json())
    done = audit(str(file), "--episodes", "6", "--workers", "1")
    assert done.returncode == 1 and "rows fail" in done.stdout
    assert any("no_loans" in line and "FAILS" in line for line in done.stdout.splitlines())
