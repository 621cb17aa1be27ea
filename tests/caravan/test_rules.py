import pytest

from caravan.scenario import Scenario
from supplymind import Episode, load_task
from supplymind.harness.errors import ActionError

# Played under the public optimizer's rules: item, x, y, rotation, reward, score.
PUBLIC_EPISODES = {
    "task_easy": [
        ("storage_a", 18, 0, 0, 0.05, 0.3333),
        ("bed_main", 1, 4, 90, 0.07, 0.6667),
        ("kitchen_unit", 24, 7, 0, 1.05, 1.0),
    ],
    "task_medium": [
        ("kitchen_unit", 20, 3, 0, 0.07, 0.08),
        ("bathroom", 21, 0, 0, -0.1, 0.08),
        ("bed_main", 11, 1, 90, 0.05, 0.16),
        ("bathroom", 21, 9, 0, 0.07, 0.4911),
        ("fridge", 18, 1, 90, 0.07, 0.5168),
        ("dining_table", 2, 4, 90, 0.7118, 0.6418),
    ],
    "task_hard": [
        ("wardrobe", 8, 10, 90, 0.07, 0.0278),
        ("storage_b", 8, 4, 90, 0.05, 0.0556),
        ("dining_table", 1, 7, 0, 0.05, 0.4664),
        ("bathroom", 14, 3, 90, 0.05, 0.5312),
        ("sofa", 20, 2, 90, 0.07, 0.549),
        ("wardrobe", 3, 5, 90, -0.05, 0.549),
        ("bed_main", 23, 0, 90, 0.05, 0.5393),
        ("piano", 10, 4, 90, -0.05, 0.5393),
        ("kitchen_unit", 29, 4, 0, -0.1, 0.5393),
        ("fridge", 20, 11, 90, 0.05, 0.5715),
        ("storage_a", 4, 11, 90, 0.05, 0.6601),
        ("kitchen_unit", 4, 0, 90, 0.7933, 0.7233),
    ],
}


@pytest.mark.parametrize("task", PUBLIC_EPISODES)
def test_episodes_of_the_public_optimizer(play, task):
    steps = play(task, *PUBLIC_EPISODES[task])
    assert [(step.reward, step.observation.score) for step in steps] == [m[4:] for m in PUBLIC_EPISODES[task]]
    assert [step.done for step in steps] == [False] * (len(steps) - 1) + [True]
    assert steps[-1].info == {
        "placed": PUBLIC_EPISODES[task][-1][0],
        "final_score": steps[-1].observation.score,
    }


def test_the_public_metrics(play):
    assert play("task_hard", *PUBLIC_EPISODES["task_hard"])[-1].observation.metrics == {
        "feasibility": 1.0,
        "weight_balance": 0.5771,
        "space_utilisation": 0.546,
        "zone_coherence": 0.4444,
        "aisle_score": 0.75,
        "accessibility": 1.0,
        "items_placed": 9,
        "items_remaining": 0,
    }
    empty = Episode("task_hard").observation.metrics
    assert {name: value for name, value in empty.items() if value} == {"aisle_score": 1, "items_remaining": 9}


def test_the_state_has_the_public_fields(play):
    state = play("task_easy", ("storage_a", 1, 0, 90))[0].observation.model_dump(mode="json")
    item = {"id": "storage_a", "item_type": "storage", "width": 4, "height": 3, "weight_kg": 20}
    item |= {"zone_preference": "any", "accessibility_priority": 3}
    assert state["placed_items"] == [{"item": item, "x": 1, "y": 0, "rotation": 90}]
    assert [item["id"] for item in state["unplaced_items"]] == ["bed_main", "kitchen_unit"]
    assert [row[:5] for row in state["grid_snapshot"][3:5]] == [[".", "SA", "SA", "SA", "."], ["."] * 5]
    assert (state["grid_width"], state["grid_height"], state["step_count"], state["done"]) == (
        30,
        15,
        1,
        False,
    )


def test_a_walled_in_item_is_not_accessible(play):
    # The fridge (priority 1) stands in the corner, behind the bathroom (1) and the storage (3).
    steps = play("task_hard", ("fridge", 0, 0), ("bathroom", 2, 0), ("storage_a", 0, 5), ("wardrobe", 9, 9))
    assert steps[-1].observation.metrics["accessibility"] == 1
    steps = play("task_hard", ("fridge", 0, 0), ("storage_a", 2, 0), ("bathroom", 0, 3))
    assert steps[-1].observation.metrics["accessibility"] == round(4 / 7, 4)


def test_a_centre_on_the_middle_line_is_right_and_rear(play):
    steps = play("task_hard", ("bed_main", 10, 5), ("storage_a", 0, 0), ("storage_b", 4, 0))
    assert (steps[0].reward, steps[-1].observation.metrics["weight_balance"]) == (0.07, 1)


def test_overfilling_lowers_the_use_of_space(van, play):
    assert (
        play(van(10, 10, {"a": (10, 8, 1)}), ("a", 0, 0))[0].observation.metrics["space_utilisation"] == 0.5
    )


@pytest.mark.parametrize(
    ("move", "reward", "key", "reason"),
    [
        (("bed_main", 3, 2), -0.1, "invalid_reason", "bed_main overlaps fridge and sofa, first at x=5, y=2"),
        (
            ("bed_main", 21, 9),
            -0.1,
            "invalid_reason",
            "crosses the right wall; at 10 × 5 it needs x from 0 to 20",
        ),
        (("bed_main", 0, 6, 90), -0.1, "invalid_reason", "crosses the rear wall; at 5 × 10"),
        (("bed_main", -1, -(10**5000)), -0.1, "invalid_reason", "crosses the left wall and the front wall"),
        (("fridge", 20, 0), -0.05, "warning", "fridge is already placed"),
        (("bed_bunk", 20, 0), -0.05, "warning", "this task has no item 'bed_bunk'"),
    ],
)
def test_a_refusal_says_why(play, move, reward, key, reason):
    *_, before, step = play("task_hard", ("fridge", 5, 0), ("sofa", 7, 4), move)
    assert (step.reward, list(step.info)) == (reward, [key])
    assert reason in step.info[key]
    assert reason in step.observation.feedback
    assert (step.observation.step_count, step.observation.placed_items) == (
        3,
        before.observation.placed_items,
    )


@pytest.mark.parametrize(("field", "value"), [("rotation", 180), ("rotation", False), ("x", 0.5), ("y", "1")])
def test_a_malformed_placement_is_an_error(field, value):
    with pytest.raises(ActionError, match=field):
        Episode("task_easy").step({"item_id": "bed_main", "x": 0, "y": 0, field: value})


def test_the_score_is_paid_once_when_the_steps_run_out(play):
    *_, last, after = play("task_easy", *[("bed_main", 0, 0)] * 20, ("storage_a", 20, 0))
    assert (last.reward, last.done, last.info["final_score"]) == (0.2833, True, 0.3333)
    assert (after.reward, after.done, list(after.info)) == (0, True, ["error"])
    assert after.observation == last.observation


def test_reactive_scans_its_own_zone_first():
    placed = Episode("task_easy").play("reactive").observation.placed_items
    # Rotated, the bed's centre is in the rear from y = 3; flat, only from y = 5.
    assert [(p.x, p.y, p.rotation) for p in placed] == [(0, 3, 90), (0, 0, 0), (6, 0, 0)]


CHASSIS = {"door": {"wall": "front", "offset": 0}, "axle_y": 8, "path_width": 2, "arch_length": 2}
ITEMS = {"screen": (4, 1, 10), "box": (2, 2, 30)}


def test_a_path_must_be_wide_enough_all_the_way(van, play):
    scenario = van(6, 10, ITEMS, chassis=CHASSIS)
    for screen_x, unreachable in (0, []), (1, ["box"]):  # leaves a gap of two cells, or two gaps of one
        state = play(scenario, ("screen", screen_x, 3), ("box", 2, 8))[-1].observation
        assert state.chassis.unreachable_items == unreachable
        assert state.metrics["reachability"] == 1 - len(unreachable) / 2


@pytest.mark.parametrize(
    ("y", "centre", "balance"), [(1, 7.125, 1), (2, 7.375, 1), (3, 7.625, 0.75), (5, 8.125, 0)]
)
def test_the_towing_window_lies_just_ahead_of_the_axle(van, play, y, centre, balance):
    state = play(van(6, 10, ITEMS, chassis=CHASSIS), ("screen", 2, y), ("box", 2, 8))[-1].observation
    assert state.chassis.towing_window == (7, 7.5)
    assert (state.chassis.centre_of_mass_y, state.metrics["towing_balance"]) == (centre, balance)


@pytest.mark.parametrize(("x", "y", "obstacle"), [(1, 1, "the doorway"), (4, 6, "the right wheel arch")])
def test_fixtures_stay_clear(van, play, x, y, obstacle):
    assert obstacle in play(van(6, 10, ITEMS, chassis=CHASSIS), ("box", x, y))[0].info["invalid_reason"]


def test_items_can_mix_the_catalogue_and_ones_own():
    own = [{"id": f"sofa_{n}", "width": 2, "height": 2, "weight_kg": 5} for n in "ab"]
    items = ["fridge", {"id": "sofa", "weight_kg": 99}, *own]
    scenario = Scenario.parse({"environment": "caravan", "items": items})
    assert (scenario.items[1].width, scenario.items[1].weight_kg) == (7, 99)
    assert scenario.marks == {"fridge": "FR", "sofa": "SF", "sofa_a": "SO", "sofa_b": "01"}
    assert scenario.scoring == load_task("task_hard").scenario.scoring
