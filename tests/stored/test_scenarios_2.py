"""Scenario files of version 2, which later releases must open. Never write them anew."""

from pathlib import Path

import supplymind
from supplymind import load_task

STORED = Path(__file__).parent


def test_behaviours_and_talks_are_read_and_played():
    episode = supplymind.Episode(STORED / "format_2/supplymind.yaml", trace=True)
    scenario, rules = episode.task.scenario, episode.observation.talks.rules
    assert list(scenario.personalities["schemer"].behaviours()) == ["bluff", "turn", "cry_wolf"]
    assert scenario.personalities["schemer"].manner.candour == (0, 0)
    assert (scenario.bargaining.list_price, scenario.pools.load) == (0.5, 3)
    assert (rules.most_turns, rules.turn_cost, rules.longest_message, rules.longest_promise) == (
        2,
        1.5,
        100,
        2,
    )
    stances = [line["hidden"]["stances"]["warehouse_0"] for line in episode.play("noop").trace.rounds]
    assert (stances[0]["turned"], stances[-1]["turned"]) == (False, True)


def test_the_settings_of_a_history_are_read():
    demand = load_task(STORED / "format_2/history.yaml").scenario.recorded_demand
    assert {site: list(by_sku["rice"].units) for site, by_sku in demand.items()} == {
        "north": [4, 0, 3],
        "south": [2, 0, 6],
    }


def test_a_file_of_version_1_is_the_same_scenario_as_one_of_2(tmp_path):
    old, new = STORED / "format_1/supplymind.yaml", tmp_path / "supplymind.yaml"
    new.write_text(old.read_text().replace("format_version: 1", "format_version: 2"))
    scenario = load_task(old).scenario
    assert scenario == load_task(new).scenario and scenario.format_version == 3
    assert scenario.fingerprint() == "122d49931775c4c2"  # as the first release computed it
