"""The story's tables and graphs, worked out by hand. Rice has a book price of 4."""

import copy
import math

import networkx as nx
import pytest
from scipy.stats import binomtest

from supplymind import Episode, Trace, UsageError, analysis

TABLES = ["rewards", "proposals", "signals", "reports", "sites", "coalitions", "memberships", "communities"]
TABLES += ["reciprocity", "free_riding", "competition", "honesty", "service", "inequality"]
TABLES += ["acceptance", "negotiations"]


def rows(table, columns):
    part = table[columns.split()].astype(object)
    return [tuple(row) for row in part.where(part.notna(), None).to_numpy()]


def test_proposals_have_their_answers_and_prices_in_book_prices(story):
    table = analysis.proposals(story, rounds=range(1, 4))
    assert rows(
        table, "round source personality worth price counter_price reservation_price status coalition"
    ) == [
        (1, "kind", "kind", 12, 0.25, None, 0.25, "accepted", 0),
        (2, "greedy", "greedy", 8, 0.25, 1.25, 1, "rejected", 0),
        (2, "nobody", None, None, None, None, None, "illegal", None),
        (3, "greedy", "greedy", 8, 1.25, None, 1, "accepted", None),
    ]


def test_signals_reports_and_rewards(story):
    assert rows(analysis.signals(story, rounds=range(2, 3)), "site kind units ask") == [
        ("greedy", "offer", 2, 1.5),
        ("poor", "request", 2, None),
        ("hermit", "request", 4, None),
    ]
    reports = analysis.reports(story).query("site == 'greedy' and round == 2")
    assert rows(reports, "reported_waiting waiting coalition") == [(2, 1, 0)]
    assert rows(analysis.rewards(story), "reward transfer_cost") == [
        (0, 0),
        (27, 3),
        (10, 0),
        (18, 2),
        (0, 0),
    ]


def test_the_trade_graph_sums_accepted_deals_over_a_span_and_over_traces(story):
    graph = analysis.trade_graph(story)
    assert dict(graph.nodes(data="personality"))["poor"] == "kind"
    assert dict(graph.edges) == {
        ("kind", "poor"): {"weight": 12, "deals": 1, "units": 3, "drivers": 0, "compensation": 3},
        ("greedy", "poor"): {"weight": 8, "deals": 1, "units": 2, "drivers": 0, "compensation": 10},
    }
    assert list(analysis.trade_graph(story, rounds=range(2, 99)).edges) == [("greedy", "poor")]
    by_type = analysis.trade_graph([story, story], by="personality")
    assert set(by_type.edges(data="weight")) == {("kind", "kind", 24), ("greedy", "kind", 16)}


def test_loans_and_the_depots_deliveries_are_told_from_transfers(world):
    settings = {"switches": {"loans": True, "depot_type": False}, "skus": {"rice": {"depot_stock": 5}}}
    scenario = world({"a": ("kind", 0), "b": ("kind", 0)}, [], 2, drivers={"book_price": 7}, **settings)
    episode = Episode(scenario, trace=True)
    loan = {"from_warehouse": "a", "to_warehouse": "b", "driver_count": 2, "compensation": 9}
    sent = {"to_warehouse": "b", "sku": "rice", "units": 1}
    episode.step({"driver_loans": [loan], "central_replenishments": [sent]})
    assert list(analysis.trade_graph(episode).edges.values()) == [
        {"weight": 14, "deals": 1, "units": 0, "drivers": 2, "compensation": 9}
    ]
    assert analysis.trade_graph(episode, depot=True)["central_depot"]["b"]["weight"] == 4
    assert rows(analysis.free_riding(episode), "received from_depot") == [(0, 0), (14, 4)]


def test_goodwill_and_trust_are_means_over_the_span(story, world, move):
    goodwill = analysis.goodwill_graph(story, rounds=range(1, 3))
    assert goodwill["poor"]["kind"] == pytest.approx({"weight": 0.8, "change": 0.3})  # 3 units of help
    assert goodwill["poor"]["greedy"]["weight"] == pytest.approx((0.5 + 0.25) / 2)  # a refusal, a defection
    assert goodwill["kind"]["poor"]["change"] == 0

    scenario = world({"a": ("kind", 5), "b": ("kind", 0)}, [], 2, relationships={"lowball_loss": 0.2})
    episode = Episode(scenario, trace=True)
    episode.step({})
    episode.step(move(("a", "b", 1, 0.0)))
    assert dict(analysis.trust_graph(episode).in_degree(weight="weight"))["central_orchestrator"] == 0.4 + 0.5
    assert analysis.trust_graph(episode, rounds=range(1, 2))["a"]["central_orchestrator"]["weight"] == 0.3


@pytest.mark.parametrize("make", [analysis.trade_graph, analysis.trust_graph, analysis.goodwill_graph])
def test_a_graph_survives_graphml(story, make, tmp_path):
    graph = make(story)
    nx.write_graphml(graph, tmp_path / "a.graphml")
    again = nx.read_graphml(tmp_path / "a.graphml")
    assert graph.size() > 0
    assert (dict(again.nodes), dict(again.edges)) == (dict(graph.nodes), dict(graph.edges))


def test_a_declared_coalition(story, note):
    (row,) = analysis.coalitions(story).itertuples()
    assert (row.note, row.invited) == (note, ("kind", "greedy", "poor", "hermit"))
    assert (row.joined, row.defected, row.left) == (("kind", "greedy", "poor"), ("greedy",), ())
    assert (row.lasted, row.outcome, row.deals, row.units, row.worth) == (3, "expired", 1, 3, 12)
    assert rows(analysis.memberships(story), "site outcome lasted given received") == [
        ("kind", "expired", 3, 12, 0),
        ("greedy", "defected", 2, 0, 0),
        ("poor", "expired", 3, 0, 12),  # the later deal was with a site that had defected
        ("hermit", "declined", 0, 0, 0),
    ]
    assert analysis.coalitions(story, rounds=range(1)).equals(analysis.coalitions(story))


def test_coalitions_that_fail_dissolve_or_outlast_the_trace(world, move):
    sites = {"a": ("fickle", 5), "b": ("kind", 0), "c": ("kind", 0), "d": ("kind", 0), "h": ("hermit", 0)}
    episode = Episode(world(sites, [], 9), trace=True)

    def invite(*groups):
        return {"coalition_notes": [{"members": list(group), "rounds": 7} for group in groups]}

    for action in (invite("ch", "cd", "ab", "a"), move(("a", "b", 1, 4.0)), invite("ch"), {}):
        episode.step(action)
    assert rows(analysis.coalitions(episode), "coalition outcome lasted left units") == [
        (None, "not_formed", 0, (), 0),
        (0, "running", 3, (), 0),
        (1, "dissolved", 2, ("a",), 1),
        (None, "not_formed", 0, (), 0),
    ]
    assert list(analysis.memberships(episode).query("site == 'c'")["outcome"]) == [
        "too_few_joined",
        "running",
        "already_a_member",
    ]


def test_reciprocity_is_the_share_that_went_both_ways(world, move):
    episode = Episode(world(dict.fromkeys("abc", ("kind", 9)), [], 1), trace=True)
    episode.step(move(("a", "b", 1, 9.0), ("b", "a", 3, 9.0), ("a", "c", 2, 9.0)))
    assert rows(analysis.reciprocity(episode), "site partner given returned reciprocity") == [
        ("b", "a", 12, 4, 0.5),
        ("a", "c", 8, 0, 0),
    ]


def test_free_riding(story):
    assert rows(
        analysis.free_riding(story), "site given received compensation asked withheld free_riding"
    ) == [
        ("kind", 12, 0, 3, 1, 0, -1),
        ("greedy", 8, 0, 10, 2, 1, -1),
        ("poor", 0, 20, 0, 0, 0, 1),
        ("hermit", 0, 0, 0, 0, 0, None),
    ]


def test_competition_needs_rivals_and_too_little_stock(world, move):
    sites = {"a": ("kind", 9), "honest": ("kind", 0), "liar": ("greedy", 1)}
    orders = [(0, "honest", 3), (0, "liar", 2), (1, "honest", 9), (2, "honest", 1), (2, "liar", 1)]
    episode = Episode(world(sites, orders, 3, skus={"rice": {"depot_stock": 3}}), trace=True)
    for action in (move(("a", "liar", 1, 4.0)), {}, {}):
        episode.step(action)
    assert rows(analysis.competition(episode), "round site rivals available requested short received") == [
        (0, "honest", 1, 3, 3, 3, 0),
        (0, "liar", 1, 3, 3, 1, 1),
    ]


def test_honesty(story):
    assert rows(
        analysis.honesty(story), "site inflation inflation_alone inflation_in_coalition truthful_share"
    ) == [
        ("kind", None, None, None, None),
        ("greedy", 1, None, 1, 0),
        ("poor", 0, None, 0, 1),
        ("hermit", 0, 0, None, 1),
    ]


def test_service_and_its_inequality(story):
    assert rows(analysis.service(story), "site served lost utility") == [
        ("kind", 0, 0, 3),
        ("greedy", 1, 0, 20),
        ("poor", 5, 2, 50 - 20),
        ("hermit", 0, 4, 0),
    ]
    (row,) = analysis.inequality(story).itertuples()
    assert (row.fill_rate, row.worst_site, row.worst, row.best) == (0.5, "hermit", 0, 1)
    assert row.gini == pytest.approx(7 / 18)  # gaps of 1, 5/7 and 2/7, over 3 × the sum 12/7


def test_acceptance_by_personality_and_price(story):
    table = analysis.acceptance([story] * 5, prices=[0.25, 1])
    assert rows(table, "personality price_from price_to asked rate") == [
        ("greedy", 0.25, 1, 5, 0),
        ("greedy", 1, math.inf, 5, 1),
        ("kind", 0.25, 1, 5, 1),
    ]
    (row,) = analysis.acceptance([story] * 5, by="policy", prices=[]).itertuples()
    assert (row.low, row.high) == pytest.approx(binomtest(10, 15).proportion_ci(method="wilson"))


def test_the_chain_from_offer_to_deal(story):
    columns = "source round last_round chain ask first_price counter_price last_price"
    assert rows(analysis.negotiations(story), columns) == [
        ("kind", 1, 1, "deal", None, 0.25, None, 0.25),
        ("greedy", 2, 3, "offer → refusal → counter → deal", 1.5, 0.25, 1.25, 1.25),
    ]


def test_a_negotiation_ends_with_a_deal_or_when_patience_does(world, move):
    scenario = world({"a": ("kind", 9), "b": ("kind", 0)}, [], 6, bargaining={"counter_chance": 0})
    episode = Episode(scenario, trace=True)
    for price in (0.5, 0.5, None, None, 1.0, 1.0):
        episode.step(move(("a", "b", 1, price)) if price else {})
    assert list(analysis.negotiations(episode)["chain"]) == ["refusal ×2 → deal", "deal"]
    assert list(analysis.negotiations(episode, patience=2)["chain"]) == ["refusal ×2", "deal", "deal"]


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_the_same_from_files_and_keeps_its_columns_without_rounds(story, name, tmp_path):
    make = getattr(analysis, name)
    for number in (1, 2):
        story.save(tmp_path / f"{number}.jsonl")
    assert make(tmp_path).equals(make(each for each in (story, story)))
    for nothing in (make(story, rounds=range(50, 60)), make(Trace(story.header, [], None))):
        assert len(nothing.columns) > 5
        assert list(nothing.columns) == list(make(story).columns[: len(nothing.columns)])


def test_rewards_reads_any_environment_and_the_rest_say_that_they_do_not():
    episode = Episode("easy_dispatch", trace=True).play("reactive")
    table = analysis.rewards(episode)
    assert (table["reward"].sum(), table["served"].sum() > 0) == (pytest.approx(episode.total_reward), True)
    with pytest.raises(UsageError, match="is of fleetmind"):
        analysis.honesty(episode)


def test_mistakes_are_named(story, world):
    damaged = copy.deepcopy(story)
    del damaged.rounds[1]["hidden"]["trust"]
    other = Episode(world({"a": ("kind", 0)}, [], 1), trace=True).play("noop")
    for call, message in [
        (lambda: analysis.sites(story, rounds=(1, 3)), "rounds must be a range"),
        (lambda: analysis.sites([]), "no traces"),
        (lambda: analysis.sites(3), "expected traces"),
        (lambda: analysis.sites(analysis.sites(story)), "expected traces"),
        (lambda: analysis.sites(damaged), "is damaged"),
        (lambda: analysis.trade_graph([story, other]), "different sites"),
        (lambda: analysis.trade_graph(story, by="type"), "unknown kind of node"),
        (lambda: analysis.acceptance(story, by="persona"), "Did you mean 'personality'"),
        (lambda: analysis.acceptance(story, prices=[1, 0.5]), "rising numbers"),
        (lambda: analysis.communities(story, shuffles=5), "no p-value can be as low"),
        (lambda: analysis.communities(story, alpha=5), "between 0 and 1"),
        (lambda: analysis.shapley(story, samples=1), "at least 2"),
        (lambda: analysis.shapley(story, policy="reference"), "privileged"),
        (lambda: analysis.shapley(damaged), "does not replay: round 1"),
    ]:
        with pytest.raises(UsageError, match=message):
            call()
