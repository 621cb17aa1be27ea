from pathlib import Path

import pytest

from supplymind import Episode, Scenario

EXAMPLES = Path(__file__).parents[2] / "agents/examples"
every_example = pytest.mark.parametrize(
    "example", ["first_orchestrator.py:orchestrate", "haggler.py:Haggler"]
)


@every_example
def test_an_example_is_legal_and_does_good(example):
    for seed in range(3):
        episode = Episode("scarcity_negotiation", seed).play(f"{EXAMPLES}/{example}")
        assert episode.game.metrics()["illegal_entries"] == 0
        assert episode.result > Episode("scarcity_negotiation", seed).play("noop").result


@every_example
def test_an_example_plays_a_network_of_one_warehouse(example):
    lonely = {
        "environment": "supplymind",
        "rounds": 3,
        "skus": {"rice": {"value": 10, "demand": 4}},
        "warehouses": {"only": {}},
        "roads": [{"between": ["central_depot", "only"], "km": 10}],
    }
    episode = Episode(Scenario.parse(lonely), pool="train").play(f"{EXAMPLES}/{example}")
    assert episode.game.metrics()["illegal_entries"] == 0
