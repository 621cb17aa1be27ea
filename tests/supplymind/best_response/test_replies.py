import json

import pytest

import supplymind
from supplymind import UsageError
from supplymind.best_response import search
from supplymind.best_response.moves import RUNGS, characters_of, moved, moves_from, with_characters
from supplymind.game.scenario.behaviours import Behaviours
from supplymind.harness.commands.cli import main
from supplymind.harness.core.pools import POOLS
from tests.supplymind.tables import order, plain

# Site a has ten units that it never needs, and b an order for one in each round.
GLUT = plain(
    stock={"a": 10},
    character={"greed": 0.5, "offer_share": 1},
    rounds=3,
    orders=[order("b", 1, round) for round in range(3)],
    budget={"starting": 1000},
)


@pytest.fixture
def small_search(monkeypatch):
    for name, value in {"TRIALS": 16, "BLOCKS": 1, "BLOCK": 1, "FINAL": 1, "PROOF": 2}.items():
        monkeypatch.setattr(search, name, value)


def fixed_price(observation):
    deal = {"from_warehouse": "a", "to_warehouse": "b", "sku": "rice", "units": 1, "compensation": 3}
    return {"inventory_transfers": [deal]}


def test_every_trait_and_behaviour_is_searched_and_gives_a_scenario():
    scenario = supplymind.load_task("scarcity_negotiation").scenario
    character = characters_of(scenario)[0]
    moves = list(moves_from(character, scenario))
    fields = set(type(scenario.personalities["selfish"]).model_fields)
    assert {field for field, _ in moves} == fields - {"manner", "policy"}  # no talks here, and no Python
    bluffer = moved(character, [move for move in moves if move[0] in ("bluff", "turn")])
    assert ("bluff", None) in moves_from(bluffer, scenario)
    replied = with_characters(with_characters(scenario, {"warehouse_1": character}), {"warehouse_1": bluffer})
    worn = replied.personalities[replied.warehouses["warehouse_1"].personality]
    assert set(worn.behaviours()) == {"bluff", "turn"} < set(Behaviours.model_fields)
    assert worn.greed == (0.25, 0.25) and 0.25 in RUNGS["greed"]


def test_with_talks_a_site_also_searches_its_manner():
    scenario = supplymind.load_task("open_bargaining").scenario
    friend = characters_of(scenario)[list(scenario.personalities).index("friend")]
    manners = [value for field, value in moves_from(friend, scenario) if field == "manner"]
    assert friend["manner"]["candour"] == 1 and friend["manner"] | {"candour": 0.5} in manners
    replied = with_characters(scenario, {"warehouse_0": moved(friend, [("manner", manners[0])])})
    assert replied.personalities["reply_0"].manner.opening == (0.5, 0.5)


def test_a_posted_price_cannot_be_played(small_search):
    found = supplymind.best_replies(fixed_price, GLUT, cases=2, progress=False)
    assert found.settled and not found.characters
    assert found.gain.mean == found.loss.mean == 0 and found.welfare_left.mean == 30


@pytest.mark.integration
def test_an_orchestrator_that_pays_any_ask_is_fleeced_on_cases_of_another_pool(small_search, monkeypatch):
    searched, play = [], search.play
    monkeypatch.setattr(search, "play", lambda *given: searched.extend(given[2]) or play(*given))
    found = supplymind.best_replies("reactive", GLUT, episodes=400, cases=2, progress=False)
    assert {seed >> 62 for seed in searched} == {POOLS.index("train")}
    assert found.sites.loc["a", "utility"] == 3 * 2.5  # three units at half the book price
    assert found.sites.loc["a", "gain"] > 50
    played = (
        supplymind.Episode(found.scenario, 0).play("reactive"),
        supplymind.Episode(found.scenario, 1).play("reactive"),
    )
    assert found.welfare_left.mean == pytest.approx(sum(each.result for each in played) / 2)
    utilities = [each.game.total_utilities()["a"] for each in played]
    assert found.sites.loc["a", "utility_left"] == pytest.approx(sum(utilities) / 2)


@pytest.mark.integration
def test_the_command_prints_and_saves(tmp_path, capsys):
    path = tmp_path / "replied.yaml"
    words = ["replies", "cooperative_restock", "--episodes", "1", "--cases", "4"]
    with pytest.raises(SystemExit) as stopped:
        main([*words, "--json", "--save", str(path)])
    printed = json.loads(capsys.readouterr().out)
    assert stopped.value.code == 0 and not printed["settled"]
    graded = supplymind.evaluate("adaptive", "cooperative_restock", episodes=4, workers=1).summary
    assert printed["normalized"]["mean"] == pytest.approx(graded["normalized"].item())
    sites = supplymind.load_task(path).scenario.warehouses
    assert [name for name, site in sites.items() if site.personality] == list(printed["characters"])


def test_bad_input_is_refused():
    with pytest.raises(UsageError, match="not of supplymind"):
        supplymind.best_replies("reactive", supplymind.load_task("easy_dispatch"))
    with pytest.raises(UsageError, match="cases must be"):
        supplymind.best_replies("reactive", cases=0)
    with pytest.raises(UsageError, match="a policy for a depot or a warehouse"):
        supplymind.best_replies("script")
