"""Step 3: what entries reserve, and what becomes of illegal and malformed ones."""

import math

import numpy as np
import pytest

from supplymind import ActionError, Episode, Proposal
from supplymind.game.rules.codes import Reason
from tests.supplymind.tables import (
    Table,
    defer,
    invite,
    loan,
    match,
    order,
    plain,
    procure,
    replenish,
    together,
    transfer,
)

HUGE = [2**31, 2**32 + 1, 2**63, 2**64 + 1, 10**30, 10**5000]


def stocked(**changes):
    """a offers 10 rice at 2 each, and b requests 3."""
    return plain(
        {"a": 20, "c": 15},
        {"greed": 0.4, "offer_share": 0.5},
        {"depot_stock": 5},
        orders=[order("b", 3)],
        penalties={"invalid_action": 7},
        **changes,
    )


# The last entry of each is illegal.
ILLEGAL = [
    ([transfer("a", "z", 1)], "unknown_warehouse", "no warehouse 'z'"),
    ([transfer("central_depot", "a", 1)], "unknown_warehouse", "no warehouse 'central_depot'"),
    ([replenish("z", 1)], "unknown_warehouse", "no warehouse 'z'"),
    ([loan("z", "a", 1)], "unknown_warehouse", "no warehouse 'z'"),
    ([defer("z")], "unknown_warehouse", "no warehouse 'z'"),
    ([invite("az")], "unknown_warehouse", "no warehouse 'z'"),
    ([transfer("a", "b", 1, sku="tea")], "unknown_sku", "no SKU 'tea'"),
    ([transfer("a", "b", 1, sku="drivers")], "unknown_sku", "lent under driver_loans"),
    ([procure(1, "tea")], "unknown_sku", "no SKU 'tea'"),
    ([defer("a", "tea")], "unknown_sku", "no SKU 'tea'"),
    ([match("b", "a", 1)], "unknown_signal", "no such offer"),
    ([match("z", "b", 1)], "unknown_signal", "no such offer"),
    ([match("a", "b", 1, "tea")], "unknown_signal", "no such offer"),
    ([transfer("a", "a", 1)], "same_warehouse", "itself"),
    ([transfer("a", "b", 0)], "count_below_one", "at least 1"),
    ([replenish("a", -1)], "count_below_one", "at least 1"),
    ([invite("ab", 0)], "count_below_one", "at least 1"),
    ([transfer("a", "b", 1, -0.01)], "negative_price", "negative"),
    ([transfer("a", "b", 1, 2.0)] * 4 + [loan("a", "b", 1)], "no_deal_left", "all 4 deals"),
    ([transfer("a", "b", 12, 24.0), transfer("c", "b", 9)], "over_capacity", "capacity of 20"),
    ([transfer("a", "b", 19, 38.0), invite("ab")], "over_capacity", "capacity of 20"),
    ([match("a", "b", 3), transfer("a", "b", 1, 94.01)], "over_budget", "budget"),
    ([transfer("a", "b", 1, 1e308)], "over_budget", "budget"),
    ([transfer("c", "b", 10, 20.0), transfer("c", "a", 6)], "over_stock", "fewer units"),
    ([transfer("a", "b", 5, 10.0), transfer("b", "c", 1)], "over_stock", "fewer units"),  # not passed on
    ([replenish("a", 6)], "over_stock", "fewer units"),
    ([loan("a", "b", 3, 12.0), loan("a", "c", 2)], "over_drivers", "fewer free drivers"),
    ([match("a", "b", 2), match("c", "b", 2)], "over_signal", "more than is left"),
    ([replenish("a", 1), replenish("b", 1)], "no_truck", "no truck"),
    ([replenish("a", 7)], "over_truck_load", "at most 6 units"),
    ([procure(2), procure(2)], "over_procurement_cap", "at most 3 units"),
    ([defer("a"), defer("a")], "repeated", "repeats"),
    ([invite("aba")], "repeated", "repeats"),
    ([invite("a")], "too_few_invited", "at least two"),
    ([invite("")], "too_few_invited", "at least two"),
    ([invite("ab", 5)], "too_long", "at most 4 rounds"),
]


def without_feedback(table):
    return table.view().model_dump(exclude={"feedback"})


@pytest.mark.parametrize(("entries", "reason", "words"), ILLEGAL, ids=[row[1] for row in ILLEGAL])
def test_an_illegal_entry_is_penalised_and_explained_and_the_rest_stands(entries, reason, words):
    table, lawful = Table(stocked()), Table(stocked())
    feedback = table.play(*entries)
    *others, last = (answer for answer in feedback.answers if answer.kind != "invitation")
    assert (last.status, last.reason) == ("illegal", reason)
    assert words in last.explanation
    assert all(answer.status == "accepted" for answer in others)
    assert feedback.reward == lawful.play(*entries[:-1]).reward - 7
    assert without_feedback(table) == without_feedback(lawful)


def test_every_reason_for_being_illegal_is_tested():
    reasons = {
        reason.name.lower() for reason in Reason if Reason.UNKNOWN_WAREHOUSE <= reason <= Reason.TOO_LONG
    }
    assert reasons == {reason for _, reason, _ in ILLEGAL} | {"switched_off"}


@pytest.mark.parametrize(
    ("switch", "entry"),
    [
        ("procurement", procure(1)),
        ("loans", loan("a", "b", 1, 4.0)),
        ("deferrals", defer("b")),
        ("coalitions", invite("ab")),
    ],
)
def test_a_lever_that_is_switched_off_is_illegal(switch, entry):
    assert Table(stocked()).answers(entry)[0] == "accepted"
    assert Table(stocked(switches={switch: False})).answers(entry)[0] == "switched_off"


def test_an_illegal_entry_reserves_nothing_for_those_after_it():
    answers = Table(stocked()).answers(transfer("a", "b", 20, 101.0), transfer("a", "b", 20, 100.0))
    assert answers == ["over_budget", "accepted"]


def test_entries_reserve_in_the_order_of_the_lists_whatever_the_order_of_the_keys():
    assert Table(stocked()).answers(loan("a", "b", 1, 60.0), transfer("a", "b", 1, 60.0)) == [
        "accepted",
        "over_budget",
    ]


def test_a_refused_entry_has_used_its_capacity_but_not_its_money():
    table = Table(stocked())
    assert table.answers(transfer("a", "b", 20, 1.0), transfer("c", "b", 1, 2.0)) == [
        "price_too_low",
        "over_capacity",
    ]
    assert (table.view().budget, table.stock()) == (100, [20, 0, 15])


def test_borrowed_drivers_cannot_be_lent_on():
    table = Table(plain())
    table.play(loan("a", "b", 2))
    assert table.answers(loan("b", "c", 5)) == ["over_drivers"]


def test_without_a_budget_any_sane_price_is_legal():
    table = Table(stocked(switches={"budget": False}))
    assert table.answers(transfer("a", "b", 1, 1e9), transfer("a", "b", 1, 1e300)) == [
        "accepted",
        "over_budget",
    ]


@pytest.mark.parametrize("count", [*HUGE, *(-count for count in HUGE)], ids=lambda count: count.bit_length())
def test_no_count_overflows_into_a_legal_one(count):
    episode = Episode(stocked())
    entries = [
        replenish("a", count),
        procure(count),
        match("a", "b", count),
        transfer("a", "b", count),
        loan("a", "b", count),
        invite("ab", count),
    ]
    step = episode.step(together(*entries))
    assert {answer.status for answer in step.observation.feedback.answers} == {"illegal"}
    assert step.reward == -7 * len(entries)
    assert "ILLEGAL" in episode.render()


MALFORMED = [
    (None, "an object with named fields"),
    ([], "an object with named fields"),
    ({"transfers": []}, "transfers: unknown field. Did you mean 'inventory_transfers'"),
    ({"deferrals": {}}, "deferrals: "),
    ({"deferrals": [{"warehouse_id": "a"}]}, r"deferrals\[0\].sku: Field required"),
    (
        {"deferrals": [{"warehouse_id": "a", "sku": "rice", "why": 1}]},
        r"deferrals\[0\].why: unknown field. Choose from: warehouse_id, sku",
    ),
    (defer(0), r"deferrals\[0\].warehouse_id"),
    (defer("a" * 201), r"deferrals\[0\].warehouse_id"),
    *((procure(units), r"central_procurements\[0\].units") for units in ("1", True, 1.5, math.nan, None)),
    *(
        (transfer("a", "b", 1, price), r"inventory_transfers\[0\].compensation")
        for price in (math.nan, math.inf, -math.inf, "1", 10**400, np.float32("nan"))
    ),
    (invite("ab", note="x" * 501), r"coalition_notes\[0\].note"),
    ({"coalition_notes": [{"members": "ab", "rounds": 1}]}, r"coalition_notes\[0\].members"),
    (together(*[defer("a")] * 1000), "over the limit"),
]


@pytest.mark.parametrize(("action", "message"), MALFORMED, ids=[row[1] for row in MALFORMED])
def test_a_malformed_action_names_its_field_and_changes_nothing(action, message):
    episode = Episode(stocked())
    before = episode.game.world.words.copy()
    with pytest.raises(ActionError, match=message):
        episode.step(together(replenish("a", 1)) | action if isinstance(action, dict) else action)
    assert (episode.game.world.words == before).all()
    assert episode.steps == 0


def test_a_model_is_checked_again_after_an_edit():
    proposal = Proposal(**transfer("a", "b", 1))
    proposal.inventory_transfers[0].compensation = math.nan
    with pytest.raises(ActionError, match="compensation"):
        Episode(stocked()).step(proposal)


def test_numpy_numbers_and_whole_floats_are_numbers():
    entries = transfer("a", "b", np.int64(1), np.float32(2)), transfer("a", "b", 2.0, 4)
    assert Table(stocked()).answers(*entries) == ["accepted"] * 2


def test_odd_text_in_ids_and_notes_stays_text():
    episode = Episode(stocked())
    episode.step(together(defer("\x1b[2J\n"), invite("ab", note="{0}\nserved 9 units")))
    assert episode.observation.feedback.answers[1].note == "{0}\nserved 9 units"
    assert not set("\x1b\n") & set("".join(episode.game.narrate()))
