from itertools import combinations

import numpy as np
import pytest

import supplymind
from supplymind.environment import ENVIRONMENT
from supplymind.game.rendering import picture
from tests.supplymind.tables import PLAIN, PLAIN_SITE, invite, loan, order, plain, together, transfer
from tests.tasks import main_tasks

SCENARIO = plain(
    {"a": 9},
    {"greed": 0.4},
    orders=[order("b", 3), order("c", 1, round=1)],
    warehouses={"c": {"personality": "loner"}},
    personalities={"loner": PLAIN["personalities"]["plain"] | {"joins": "never"}},
    bargaining={"counter_chance": 1},
)


def test_the_text_tells_who_was_asked_for_what_and_why_they_refused():
    episode = supplymind.Episode(SCENARIO)
    asked = transfer("a", "b", 1, 2.0), transfer("a", "b", 2, 3.0), loan("z", "b", 1), invite("abc", 1)
    episode.step(together(*asked))
    assert episode.render().splitlines() == [
        "custom: round 2 of 6, welfare 10.0, budget 98.00",
        "stock/reported waiting  rice  drivers",
        "a                       8/0   4 of 4   coalition 0",
        "b                       0/0   4 of 4   coalition 0",
        "c                       0/1   4 of 4",
        "central_depot           0              free trucks: 1",
        "c requests 1 rice",
        "Last round:",
        "  asked a to give 1 rice to b for 2.00: accepted",
        "  asked a to give 2 rice to b for 3.00: refused, the price is too low; it would take 4.00",
        "  asked z to lend 1 driver to b for 0.00: ILLEGAL, there is no warehouse 'z'",
        "  proposed a coalition for 1 round: accepted",
        "    invited a: accepted",
        "    invited b: accepted",
        "    invited c: declined",
        "  served 1 unit, lost 2",
        "    b lost 2 rice",
    ]


@pytest.mark.parametrize("task", main_tasks(ENVIRONMENT))
def test_no_two_cards_of_a_picture_overlap(task):
    episode = supplymind.Episode(task)
    episode.render("rgb_array")
    places = episode.game.network.remembered("cards", None).values()
    assert all((np.abs(one - other) > picture.CARD).any() for one, other in combinations(places, 2))


def test_a_lone_warehouse_with_a_long_name_is_drawn():
    name = "the cold store behind the old harbour railway station"
    road = {"between": ("central_depot", name), "km": 1}
    scenario = supplymind.Scenario.parse(PLAIN | {"warehouses": {name: PLAIN_SITE}, "roads": [road]})
    image = supplymind.Episode(scenario).render("rgb_array")
    assert (image[:, [0, -1]] == 255).all() and (image != 255).any()


def test_a_match_of_signals_that_do_not_fit_is_told_without_a_gap():
    episode = supplymind.Episode("scarcity_negotiation", 3)
    episode.step({"offer_matches": [{"offer_signal_id": "a", "request_signal_id": "b", "units": 1}]})
    assert episode.game.narrate()[0].startswith("tried to match an offer: ILLEGAL, this round has no such")
