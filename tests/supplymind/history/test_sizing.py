import json
from pathlib import Path

import numpy as np
import pytest

from supplymind import EXAMPLE_ORDERS, Episode, Scenario, ScenarioError, evaluate, load_task
from tests.supplymind.history.files import CLEAN, HEADER, read
from tests.supplymind.tables import PLAIN_SKU, plain

STEADY = HEADER + "".join(f"2025-01-0{n},a,rice,300,2\n2025-01-0{n},b,tea,100,14\n" for n in (1, 2, 3))


def test_the_scenario_is_sized_from_the_data():
    """400 units a round, worth 2,000."""
    scenario = read(STEADY)
    assert (scenario.rounds, scenario.warehouses["a"].demand) == (3, {"rice": 300, "tea": 0})
    assert (scenario.drivers.load, [site.drivers for site in scenario.warehouses.values()]) == (60, [8, 3])
    assert (scenario.transport.transfer_capacity, scenario.transport.handling_cost) == (160, 0.12)
    assert (scenario.budget.starting, scenario.budget.income) == (80, 50)
    depot = scenario.depot
    assert (depot.truck_load, depot.procurement_cap, depot.storage) == (60, 20, 900)
    assert (scenario.skus["tea"].book_price, scenario.skus["tea"].depot_stock) == (7, 50)
    assert Episode(scenario).game.world.supply["per_round"][:2].tolist() == [[285, 0], [0, 95]]


def test_what_is_given_is_kept_and_sized_for():
    scenario = read(
        STEADY, skus={"Tea": {"value": 20}}, drivers={"load": 10}, warehouses={"a": {"supply": {"rice": 7}}}
    )
    assert (scenario.skus["Tea"].book_price, scenario.warehouses["a"].drivers) == (10, 45)
    assert Episode(scenario).game.world.supply["per_round"][0, 0] == 7
    scenario = read(STEADY, mix={"selfish": 1}, transport={"transfer_capacity": 10})
    assert (scenario.mix, scenario.coalitions.invitation_load) == ({"selfish": 1}, 2)


def test_numpys_numbers_are_sized_for_too():
    scenario = read(CLEAN, rounds=np.int64(2), skus={"tea": {"value": np.int64(20)}})
    assert (scenario.demand_rate("Köln", "rice"), scenario.skus["tea"].book_price) == (800, 10)


def test_a_warehouse_or_sku_of_a_history_can_be_dropped():
    for dropping in {"skus": {"tea": None}}, {"warehouses": {"north": None}}:
        scenario = read(CLEAN, **dropping)
        assert scenario == read(CLEAN).changed(**dropping)
        recorded = scenario.model_dump()["recorded_demand"]
        assert (recorded["Köln"], recorded.get("north", {})) == (
            read(CLEAN).model_dump()["recorded_demand"]["Köln"],
            {},
        )


def test_a_file_finds_its_history_beside_it_and_may_extend_a_task():
    Path("study").mkdir()
    Path("study/orders.csv").write_text(STEADY.replace("rice", "fresh_milk"))
    Path("study/mine.json").write_text(json.dumps({"extends": "crisis_coalition", "history": "orders.csv"}))
    scenario, base = load_task("study/mine.json").scenario, load_task("crisis_coalition").scenario
    assert (list(scenario.warehouses), list(scenario.skus)) == (["a", "b"], ["fresh_milk", "tea"])
    assert (scenario.mix, scenario.shocks, scenario.rounds) == (base.mix, base.shocks, 3)
    assert scenario.skus["fresh_milk"].shelf_life == base.skus["fresh_milk"].shelf_life


def test_recorded_demand_is_played_as_it_was_recorded():
    recorded = {
        "a": {"rice": {"units": [2, 0, 4, 9], "values": [3, 0, 5, 7]}},
        "b": {"rice": {"units": [1] * 3}},
    }
    scenario = plain(
        {"a": 5, "b": 1},
        rice=PLAIN_SKU | {"stockout_penalty": 1, "grace": (0, 1)},
        rounds=3,
        orders=None,
        recorded_demand=recorded,
    )
    assert [step.reward for step in Episode(scenario).rollout("noop")] == [2 * 3 + 10, 0, 3 * 5 - 1 - 2]
    with pytest.raises(ScenarioError, match="only 3 are recorded for rice at b"):
        scenario.changed(rounds=4)


def test_the_example_is_graded_like_any_task_and_its_trace_stands_alone():
    assert EXAMPLE_ORDERS.read_text().startswith("# Synthetic")
    scenario = read(EXAMPLE_ORDERS.read_text(), rounds=14)
    Path("orders.csv").unlink()
    episode = Episode(scenario, trace=True).play("reactive")
    assert episode.grade().target_reward > episode.grade().baseline_reward > 0
    assert episode.trace.task.scenario == scenario
    [summary] = evaluate("reference", scenario, episodes=1, workers=1).summary.itertuples()
    assert summary.normalized == pytest.approx(1)


@pytest.mark.integration
@pytest.mark.parametrize("shape", [{"largest_warehouses": 1}, {"round_length": "1 week"}], ids=str)
def test_adaptive_is_no_worse_than_reactive_with_one_site_or_a_few_long_rounds(shape):
    scenario = Scenario.from_history(EXAMPLE_ORDERS, **shape)
    reactive, adaptive = (
        [Episode(scenario, seed).play(p).result for seed in range(30)] for p in ("reactive", "adaptive")
    )
    assert np.mean(adaptive) >= np.mean(reactive)


@pytest.mark.parametrize(
    ("settings", "fingerprint"),
    [
        ({}, "63f2571f13233bf2"),
        ({"round_length": "2 days", "rounds": 5, "start": "2025-03-05"}, "22b1cf06495ac5e1"),
    ],
)
def test_version_1_makes_the_scenario_that_it_made_in_the_first_release(settings, fingerprint):
    assert Scenario.from_history(EXAMPLE_ORDERS, format_version=1, **settings).fingerprint() == fingerprint
