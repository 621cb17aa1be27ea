"""Each behaviour, in a case worked by hand. Rice's book price is 5: fair is 2, and a lowball is under 1."""

import pytest
from pytest import approx

import supplymind
from supplymind import ScenarioError
from tests.supplymind.tables import PLAIN_PERSONALITY, Table, match, order, plain, replenish, transfer

DEAR = PLAIN_PERSONALITY | {"greed": 2, "inflation": 1}


def scenario(character, sites="a", stock=None, **changes):
    """`sites` have the character, and the others are plain."""
    return plain(
        stock or {"a": 50},
        personalities={"odd": PLAIN_PERSONALITY | character, "dear": DEAR},
        warehouses={site: {"personality": "odd"} for site in sites},
        budget={"starting": 1000},
        **{"rounds": 12} | changes,
    )


def assert_price(new_table, price, giver="a", receiver="b"):
    """It accepts the price for a unit, and refuses a cent less."""
    assert new_table().answers(transfer(giver, receiver, 1, price)) == ["accepted"]
    assert new_table().answers(transfer(giver, receiver, 1, price - 0.01)) == ["price_too_low"]


def after(scenario, *rounds):
    def new_table():
        table = Table(scenario)
        for entry in rounds:
            table.play(entry)
        return table

    return new_table


def reported(table, site="a"):
    return table.publish().warehouses[site].stock["rice"].reported_waiting


RECIPROCATOR = {"greed": 0.4, "starting_trust": 0, "reciprocate": {"generosity": 0.8, "sulk": 2}}


def test_a_reciprocator_repays_fair_deals():
    case = scenario(RECIPROCATOR, orders=[order("b", 2)], relationships={"fair_deal_gain": 0.25})
    assert_price(after(case), 2)
    assert_price(after(case, transfer("a", "b", 2, 4)), 2 * (1 - 0.8 * 0.5))  # two fair units: a trust of 0.5


def test_a_reciprocator_neither_deals_nor_offers_for_a_while_after_a_lowball():
    table = Table(scenario(RECIPROCATOR | {"offer_share": 0.5}))
    assert table.answers(transfer("a", "b", 1, 0.99)) == ["price_too_low"]
    seen = [(len(table.publish().offers), *table.answers(transfer("a", "b", 1, 9))) for _ in range(3)]
    assert seen == [(0, "declined"), (0, "declined"), (2, "accepted")]  # rice and drivers


def test_a_low_price_that_is_no_lowball_gives_no_offence():
    assert_price(after(scenario(RECIPROCATOR), transfer("a", "b", 1, 1.0)), 2)


def test_a_reciprocator_sulks_after_being_drained():
    refill = {"a": {"supply": {"rice": 0.34}}}  # a unit in round 2
    case = scenario(RECIPROCATOR, stock={"a": 2}, orders=[order("a", 1, round=1)]).changed(warehouses=refill)
    table = after(case, transfer("a", "b", 2, 4), {})()
    answers = [table.answers(transfer("a", "b", 1, 9)) for _ in range(3)]
    assert answers == [["declined"], ["declined"], ["accepted"]]


BLUFFER = {"greed": 0.4, "bluff": {"markup": 2, "concession": 0.5, "nerve": 0.25}}
REFUSED = transfer("a", "b", 1, 3)


@pytest.mark.parametrize(
    ("rounds", "price"),
    [
        ((), 2 * 3),
        (({}, {}), 2 * 3),  # nobody has walked away
        ((REFUSED, REFUSED, REFUSED), 2 * 3),  # nor has a buyer that keeps asking
        ((REFUSED, {}), 2 * 2),
        ((REFUSED, {}, {}, {}), 2),
        ((REFUSED, {}, {}, REFUSED, {}), 2 * 1.5),  # it took the 3, and that sale gave it heart
    ],
)
def test_a_bluffer_comes_down_while_the_buyer_stays_away(rounds, price):
    assert_price(after(scenario(BLUFFER), *rounds), price)


def test_a_bluffer_names_its_highest_price_after_it_has_come_down():
    table = after(
        scenario(BLUFFER | {"offer_share": 0.1}, bargaining={"counter_chance": 1}), REFUSED, {}, {}
    )()
    assert table.publish().offers[0].ask == 6
    assert table.play(transfer("a", "b", 1, 1.5)).answers[0].counter_price == 6


def test_a_site_turns_in_mid_episode():
    case = scenario({"greed": 0.4, "turn": {"into": "dear", "at": 0.25}}, orders=[order("a", 3, round=3)])
    assert_price(after(case, {}, {}), 2)
    assert_price(after(case, {}, {}, {}), 10)
    table = after(case, {}, {}, {})()
    assert (reported(table), table.view("a").personality) == (6, "odd")


def test_a_site_is_cheap_until_it_is_relied_on():
    case = scenario({"greed": 0.4, "turn": {"into": "dear", "at": 1, "after_units": 5}})
    assert_price(after(case, transfer("a", "b", 4, 8), *[{}] * 10), 2)
    assert_price(after(case, transfer("a", "b", 4, 8), transfer("a", "b", 1, 2)), 10)


def test_a_wolf_inflates_more_whenever_that_brings_stock_and_less_when_it_does_not():
    wolf = {"cry_wolf": {"step": 0.5, "most": 1.2, "retreat": 0.3}}
    table = Table(scenario(wolf, stock={"b": 50}, orders=[order("a", 10, round=now) for now in range(7)]))
    reports = []
    for helped in (False, True, True, True, False, False, False):
        reports.append(reported(table))
        table.play(transfer("b", "a", 1) if helped else {})
    assert reports == [15, 15, 20, 22, 22, 19, 16]


def test_a_site_understates():
    table = Table(scenario({"understate": {"share": 0.4}}, stock={"a": 7}, orders=[order("a", 10)]))
    assert (reported(table), table.view().requests) == (6, [])  # it lacks 3, and asks for none


RING = {"greed": 0.4, "collude": {"floor": 1.5, "backing": 0.5, "favour": 0.25}}


def test_a_ring_holds_a_floor_against_outsiders_and_favours_its_own():
    case = scenario(RING, sites="ac")
    assert_price(after(case), 7.5)
    assert_price(after(case), 1.5, receiver="c")


def test_a_ring_shares_its_highest_floor():
    higher = {"dear": {"collude": {"floor": 1.8}}}
    case = scenario(RING).changed(personalities=higher, warehouses={"c": {"personality": "dear"}})
    assert_price(after(case), 9)


@pytest.mark.parametrize(("short", "report"), [("c", 6), ("b", 4)])
def test_a_ring_backs_a_fellow_that_is_short(short, report):
    assert reported(Table(scenario(RING, sites="ac", orders=[order("a", 4), order(short, 1)]))) == report


@pytest.mark.parametrize("enemies", [0, 1, 2, 9])
def test_a_feud_is_with_so_many_sites_at_any_price(enemies):
    case, shunned = scenario({"feud": {"enemies": enemies}}), set()
    for seed in range(8):
        table = Table(case, seed)
        answers = [table.answers(transfer("a", "b", 1, 99), transfer("a", "c", 1, 99)) for _ in range(2)]
        assert answers[0] == answers[1] and answers[0].count("declined") == min(2, enemies)
        shunned.add(answers[0][0])
    assert len(shunned) == 1 + (enemies == 1)  # the case picks which


LEARNER = {"greed": 0.8, "learn": {"spell": 1, "price_step": 1, "lie": 1}}


def test_a_learner_tries_each_price_and_keeps_the_one_that_paid_best():
    case, nothing = scenario(LEARNER), {}
    sales = transfer("a", "b", 1, 4), transfer("a", "b", 1, 8), transfer("a", "b", 3, 6)
    for tried, price in enumerate([4, 8, 2, 8]):
        assert_price(after(case, *sales[:tried]), price)
    assert_price(after(case, *sales, nothing), 2)  # 8 and then nothing make 4, which is less than the 6
    assert_price(after(case, sales[0], nothing, nothing), 4)


@pytest.mark.parametrize(("helped_in", "report"), [(0, 2), (1, 4)])
def test_a_learner_lies_if_lying_did_better(helped_in, report):
    table = Table(scenario(LEARNER, stock={"b": 9}, orders=[order("a", 2, round=now) for now in range(3)]))
    for now in range(2):  # two units are worth 20, and cost it 10
        assert reported(table) == (2, 4)[now]
        table.play(transfer("b", "a", 2) if now == helped_in else {})
    assert reported(table) == report


def test_behaviours_combine():
    both = RECIPROCATOR | BLUFFER | {"starting_trust": 0.5}
    assert_price(after(scenario(both)), 2 * (1 - 0.8 * 0.5) * 3)


def test_an_offer_that_is_taken_counts_as_a_sale():
    baiter = {"greed": 0.4, "offer_share": 0.1, "turn": {"into": "dear", "at": 1, "after_units": 2}}
    assert_price(after(scenario(baiter, orders=[order("b", 2)]), match("a", "b", 2)), 10)


def test_stock_from_the_depot_feeds_a_wolf_too():
    orders = [order("a", 10, round=now) for now in range(2)]
    case = scenario({"cry_wolf": {"step": 0.5}}, stock={"a": 0}, rice={"depot_stock": 5}, orders=orders)
    assert reported(after(case, replenish("a", 1))()) == 20


@pytest.mark.parametrize(("greed", "named"), [(0.2, 6), (0.6, 6), (1, 7.5)])
def test_a_list_price_hides_how_cheap_a_site_is(greed, named):
    bargaining = {"list_price": 0.8, "ask_margin": 0.5, "counter_margin": 0.5, "counter_chance": 1}
    case = scenario({"greed": greed, "offer_share": 0.1}, bargaining=bargaining)
    assert Table(case).publish().offers[0].ask == named
    assert Table(case).play(transfer("a", "b", 2, 1.5)).answers[0].counter_price == 2 * named
    assert_price(after(case), 5 * greed)


@pytest.mark.parametrize(("asking", "offered"), [("b", [1, 1, 1]), ("bc", [1, 0, 1])])
def test_a_run_on_a_good_stops_its_offers_for_a_round(asking, offered):
    orders = [order(site, 1) for site in asking]
    table, seen = Table(scenario({"offer_share": 0.1}, orders=orders, bargaining={"panic_share": 0.5})), []
    for _ in range(3):
        seen.append(sum(offer.sku == "rice" for offer in table.publish().offers))
        table.play()
    assert seen == offered


def test_fleeting_prices_stay_in_the_track_record_for_one_round():
    table = Table(scenario({"greed": 0.4}, bargaining={"fleeting_prices": True}))
    table.play(transfer("a", "b", 1, 3), transfer("a", "b", 1, 1.5))
    record = table.view().track_records["a"]
    assert (record.accepted_price, record.refused_price) == approx((0.6, 0.3))
    table.play()
    record = table.view().track_records["a"]
    assert (record.accepted_price, record.refused_price, record.asked) == (0, 0, 2)


@pytest.mark.parametrize(
    ("character", "reason"),
    [
        (
            {"cry_wolf": {}, "understate": {}},
            "odd: cry_wolf and understate cannot be combined: one overstates",
        ),
        ({"learn": {}, "cry_wolf": {}}, "each decides how honest"),
        ({"learn": {}, "understate": {}}, "each decides how honest"),
        ({"collude": {}, "feud": {}}, "favour each other"),
        ({"feud": {}, "offer_share": [0, 0.1]}, "an offer binds it to an enemy"),
        ({"turn": {"into": "odd"}}, "odd.turn.into: odd turns too"),
        ({"turn": {"into": "daer"}}, "Did you mean 'dear'"),
        ({"turn": {}}, "odd.turn.into"),
        ({"bluff": {"mark_up": 1}}, "Did you mean 'markup'"),
        ({"collude": {"floor": [0, 1]}}, "a floor above 0"),
        ({"learn": {"spell": 0}}, "at least 1 round"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(character, reason):
    with pytest.raises(ScenarioError, match=reason):
        scenario(character)


def test_a_trace_holds_the_stances_and_replays():
    case = scenario(RECIPROCATOR | {"turn": {"into": "dear", "at": 0.2}})
    episode = supplymind.Episode(case, trace=True)
    episode.step(transfer("a", "b", 1, 0.5))
    trace = episode.play("noop").trace
    stances = [line["hidden"]["stances"]["a"] for line in trace.rounds[:4]]
    assert [(each["sulking"], each["turned"], each["price"]) for each in stances] == [
        (False, False, 0.4),
        (True, False, 0.4),
        (True, True, 2),
        (False, True, 2),
    ]
    assert trace.header["hidden"]["traits"]["a"]["reciprocate_sulk"] == 2
    assert trace.replay() is None
