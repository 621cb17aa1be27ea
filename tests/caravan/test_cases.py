"""Scenario files, the generator and the reference."""

from itertools import product
from statistics import mean

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import caravan
from caravan.generator import generate
from supplymind import Episode, load_task
from supplymind.harness.errors import ScenarioError


def assert_the_witness_solves(episode):
    for item, x, y, rotation, *_ in episode.game.puzzle.witness:
        assert "placed" in episode.step({"item_id": item.id, "x": x, "y": y, "rotation": rotation}).info
    metrics = episode.observation.metrics
    assert (metrics["feasibility"], metrics["reachability"], metrics["towing_balance"]) == (1, 1, 1)


def test_every_expert_case_has_a_solution():
    for seed in range(100):
        assert_the_witness_solves(Episode("task_expert", seed, pool="train"))


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(20, 40), st.integers(14, 30), st.integers(1, 4), st.integers(0, 5), st.integers(1, 6))
def test_so_has_every_case_drawn_on_another_chassis(width, height, path, depth, length):
    scenario = load_task("task_expert").scenario.changed(
        grid_width=width,
        grid_height=height,
        chassis={"path_width": path, "arch_depth": depth, "arch_length": length},
    )
    try:
        episode = Episode(scenario, width * height)
    except ScenarioError:
        assume(False)
    assert_the_witness_solves(episode)


def test_expert_cases_differ_and_are_fuller_than_task_hard():
    task = load_task("task_expert")
    puzzles = [generate(task.scenario, seed) for cases in task.bank.pools.values() for seed, _, _ in cases]
    assert len({(puzzle.items, puzzle.fittings) for puzzle in puzzles}) == 300
    assert {puzzle.brief for puzzle in puzzles} == {"solo", "couple", "family"}
    assert min(sum(item.width * item.height for item in puzzle.items) for puzzle in puzzles) > 172
    assert min(reference for cases in task.bank.pools.values() for _, _, reference in cases) >= 0.9


@pytest.mark.integration
def test_random_placement_scores_little_on_task_expert():
    assert mean(Episode("task_expert", seed).play("random").result for seed in range(200)) <= 0.35


def best_conceivable(scenario):
    """Tries every split of the weight and ignores geometry, so no layout of all the items scores more."""
    items, weights = scenario.items, scenario.scoring.weights
    total = sum(item.weight_kg for item in items)
    across = along = 0
    for sides in product((-1, 1), repeat=len(items)):
        lean = abs(sum(side * item.weight_kg for side, item in zip(sides, items, strict=True))) / total
        at_home = mean(
            (side == 1) == (i.zone_preference == "front") for side, i in zip(sides, items, strict=True)
        )
        across = max(across, weights["weight_balance"] * (1 - 2 * lean) / 2)
        zone = weights.get("zone_coherence", 0) * at_home
        along = max(along, weights["weight_balance"] * max(1 - 1.5 * lean, 0) / 2 + zone)
    space = weights["space_utilisation"] * sum(item.width * item.height for item in items) / 450 / 0.7
    return (
        across
        + along
        + space
        + sum(weights.get(m, 0) for m in ("feasibility", "aisle_score", "accessibility"))
    )


@pytest.mark.parametrize(
    ("task", "best"), [("task_easy", 1.0), ("task_medium", 0.8033), ("task_hard", 0.8915)]
)
def test_the_reference_finds_the_best_possible_score(task, best):
    episode = Episode(task).play("reference")
    assert (episode.grade().score, episode.grade().normalized) == (best, 1)
    assert task == "task_easy" or round(best_conceivable(episode.task.scenario), 4) == best


def test_the_reference_tiles_a_floor_exactly(van):
    pinwheel = dict.fromkeys("abcd", (3, 2, 1)) | {"hub": (1, 1, 1)}
    episode = Episode(van(5, 5, pinwheel, scoring={"weights": {"feasibility": 1}}))
    assert episode.play("reference").result == 1


def test_the_reference_finishes_a_started_layout():
    episode = Episode("task_medium")
    episode.step({"item_id": "bed_main", "x": 0, "y": 0})
    assert episode.play("reference").result == 0.8033


def test_a_users_caravan_is_graded_from_its_file(tmp_path):
    path = tmp_path / "camper.yaml"
    path.write_text(
        "extends: task_expert\nbriefs: null\ngrid_width: 11\ngrid_height: 24\n"
        "items: [bed_main, kitchen_unit, fridge, {id: $_^$, width: 3, height: 3, weight_kg: 9}]\n"
        "chassis: {door: {wall: right, offset: 4}, axle_y: 13}\n"
    )
    episode = Episode(path).play("reference")
    assert episode.grade().score == 1 > episode.grade().baseline_reward
    assert episode.render("rgb_array").std() > 0  # the name is not read as mathematics


def test_a_scenario_made_in_python_need_not_name_its_environment():
    assert Episode(caravan.Scenario(items=["sofa"])).play("reactive").observation.metrics["feasibility"] == 1


FIXED = {"briefs": None, "chassis": {"door": {"wall": "left", "offset": 0}, "axle_y": 8}}


@pytest.mark.parametrize(
    ("task", "changes", "message"),
    [
        ("task_easy", {"items": ["frige"]}, "Did you mean 'fridge'"),
        ("task_easy", {"items": ["sofa", "sofa"]}, "'sofa' is given twice"),
        ("task_easy", {"items": ["sofa", {"id": "fridge", "mark": "SF"}]}, "'SF' is given twice"),
        ("task_easy", {"items": [{"id": "harp", "width": 2, "height": 2}]}, r"items\[0\].weight_kg"),
        ("task_easy", {"grid_width": 9, "grid_height": 9}, "'bed_main' is larger than the floor"),
        ("task_easy", {"grid_width": 10**9}, "less than or equal to 100"),
        ("task_easy", {"max_steps": 2}, "2 steps cannot place 3 items"),
        ("task_easy", {"aisle": [28, 30]}, "both from 0 to 29"),
        ("task_easy", {"scoring": {"weights": {"aisle_score": 0.5}}}, "add up to 1, not 1.5"),
        ("task_expert", {"chassis": None}, "need a 'chassis'"),
        ("task_expert", {"briefs": None}, "give a door and axle_y"),
        ("task_expert", {"chassis": {"axle_y": 8}}, "briefs draw the door"),
        ("task_expert", {"briefs": {"solo": {"items": ["harp"]}}}, "briefs.solo: unknown item 'harp'"),
        ("task_expert", {"grid_width": 12}, "do not fit on both sides of a corridor"),
        ("task_expert", FIXED | {"grid_height": 9}, "wheel arches would not be within the walls"),
        ("task_expert", FIXED | {"chassis": FIXED["chassis"] | {"axle_y": 3}}, "would stand in the doorway"),
    ],
)
def test_an_impossible_scenario_is_refused(task, changes, message):
    with pytest.raises(ScenarioError, match=message):
        Episode(load_task(task).scenario.changed(**changes))
