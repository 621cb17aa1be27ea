import json
import warnings
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from supplymind import Results, Scenario, evaluate, load_task, register
from supplymind.game import validation
from supplymind.harness.commands.cli import main
from supplymind.harness.core.grading import Anchors
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import ScenarioWarning

WIDE, NARROW = Anchors(1000, 1e9), Anchors(1e9, 1.01e9)
CALM = {"shocks": {"outage": {"chance": 0}, "driver_shortage": {"chance": 0}}}


def history(*sites, **settings):
    """Each site is its units in each round."""
    rows = [
        (now, f"s{site}", "rice", units)
        for site, series in enumerate(sites)
        for now, units in enumerate(series)
    ]
    return Scenario.from_history(
        pd.DataFrame(rows, columns=["round", "warehouse", "sku", "units"]), **CALM | settings
    )


def validate(scenario, anchors):
    task = load_task(scenario)
    return task.validate([Case(task.case(0, "test").seed, anchors)], "test")


STEADY = [20] * 15


@pytest.mark.parametrize(
    ("sites", "settings", "reason"),
    [
        ([STEADY], {"supply": {"share_of_demand": 0.5}}, "one site"),
        ([STEADY[:4]] * 2, {}, "In 4 rounds"),
        ([STEADY] * 2, {}, "Supply is ample: with no orchestrator, 100%"),
        ([STEADY] * 2, {"supply": {"share_of_demand": 0.4}}, "run short together: for 100%"),
        ([STEADY] * 2, {"warehouses": {"s0": {"drivers": 1}}}, "Drivers are short: 100%"),
        ([np.repeat([10, 20, 60], 5)] * 2, {}, "from 20 over 40 to 120 units a round"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_little_room_is_told_with_its_cause(sites, settings, reason):
    told = validate(history(*sites, **settings), NARROW)
    assert "on this case, `reference` gains 1.0% of the welfare" in told
    assert reason in told


def test_a_ladder_out_of_order_is_told_with_the_term_that_is_lost():
    """Trucks cost more than they bring, and `reactive` sends them all the same."""
    scenario = history(STEADY, STEADY, supply={"share_of_demand": 0.5}, depot={"trip_cost": 5000})
    told = validate(scenario, WIDE)
    assert (
        "`noop` beats `reactive` on 20 of 20 cases. `reactive` loses most in central_replenishment_cost"
        in told
    )
    assert "little room" not in told
    assert "`adaptive` beats `reference`" in validate(scenario, Anchors(-1e9, -1e8))


def test_a_sound_scenario_and_a_built_in_task_get_no_warning():
    task = load_task("cooperative_restock")
    assert validate(task.scenario.changed(name="mine"), WIDE) is None
    assert validate(task, NARROW) is None


def test_run_and_eval_say_so(tmp_path, capsys):
    scenario, path = history([20] * 3), tmp_path / "mine.json"
    path.write_text(scenario.model_dump_json())
    with pytest.warns(ScenarioWarning, match="(?s)little room.*one site"):
        evaluate("noop", scenario, episodes=2, workers=1, progress=False)
    for command in ["run"], ["eval", "--policy", "noop", "--episodes", "1", "--workers", "1"]:
        with pytest.raises(SystemExit) as stop, warnings.catch_warnings():
            main([*command, str(path), "--json"])
        printed = capsys.readouterr()
        assert (stop.value.code, printed.err.count("warning: grades on history say little")) == (0, 1)
        assert json.loads(printed.out)


def test_a_scenario_of_ones_own_has_results_in_the_fresh_pool():
    with pytest.warns(ScenarioWarning, match="little room"):
        results = evaluate("reactive", history([20] * 3), 2, pool="fresh", workers=1, progress=False)
    assert len(results.episodes) == 2


@pytest.mark.parametrize("fault", [ZeroDivisionError, KeyboardInterrupt])
def test_a_validation_that_fails_costs_no_results(monkeypatch, fault):
    monkeypatch.setattr(validation, "_play", Mock(side_effect=fault))
    with pytest.warns(ScenarioWarning, match="could not be validated"):
        assert len(evaluate("noop", history([20] * 3), 2, workers=1, progress=False).episodes) == 2


@pytest.mark.filterwarnings("ignore::supplymind.ScenarioWarning")
def test_results_on_a_short_history_say_that_they_are_in_sample(tmp_path):
    evaluate("noop", [history([20] * 3), "easy_dispatch"], 1, workers=1, progress=False, out=tmp_path)
    results = Results.load(tmp_path)
    assert [row["in_sample"] for row in json.loads(results.to_json())] == [True, False]
    assert repr(results).count("In-sample") == results._repr_html_().count("In-sample") == 1


def test_a_behaviour_that_no_warehouse_can_have_is_named():
    register("aloof", lambda obs: {"replies": []})
    scenario = history(STEADY, STEADY, personalities={"hermit": {"policy": "aloof"}})
    assert "can be a hermit" in validate(scenario, WIDE)


def test_illegal_entries_are_named_under_the_table():
    def typo(obs):
        return {"central_procurements": [{"sku": "rcie", "units": 1}]}

    with warnings.catch_warnings(action="ignore", category=ScenarioWarning):
        text = str(evaluate({"typo": typo, "idle": "noop"}, history(STEADY, STEADY), 1, workers=1))
    assert "With typo, 15 entries an episode were illegal" in text and "With idle" not in text
