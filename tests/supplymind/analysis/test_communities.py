"""Planted coalitions are found, and noise is not called one."""

import random
from itertools import islice

import networkx as nx
import pytest

from supplymind import Episode, analysis

SITES = "abcdefg"


@pytest.fixture(scope="module")
def play(world, move):
    """`pairs(rng)` says who gives to whom in a round."""
    rich = dict.fromkeys(SITES, ("kind", 500))
    scenario = world(rich, [], 32, switches={"budget": False})

    def trace_of(pairs, seed=0):
        rng = random.Random(seed)
        episode = Episode(scenario, trace=True)
        return episode.play(lambda _: move(*((*pair, 1, 4.0) for pair in pairs(rng)))).trace

    return trace_of


def found(trace, **options):
    table = analysis.communities(trace, shuffles=39, **options)
    return {"".join(members) for members in table.query("significant")["members"]}


def test_two_planted_coalitions_are_found_through_noise(play):
    trace = play(lambda rng: [rng.sample(group, 2) for group in ("ace", "ace", "bdfg", "bdfg", SITES)])
    assert found(trace) == {"ace", "bdfg"}

    table, graph = analysis.communities(trace, shuffles=19), nx.MultiGraph()
    graph.add_edges_from(
        (source, target)
        for _, source, target in set(
            analysis.proposals(trace)[["round", "source", "target"]].itertuples(False)
        )
    )
    assert table["modularity"].sum() == pytest.approx(
        nx.community.modularity(graph, map(set, table["members"]))
    )


def test_the_sites_left_over_beside_a_coalition_are_not_one(play):
    assert found(play(lambda rng: [rng.sample(group, 2) for group in ("bdf", "bdf", SITES, SITES)])) == {
        "bdf"
    }


@pytest.mark.parametrize("group", ["ab", "bdf"])
def test_a_closed_circle_is_found_where_nobody_else_trades(play, group):
    trace = play(lambda rng: [rng.sample(group, 2)])
    assert found(trace) == {group}
    assert found(trace, rounds=range(2)) == set()


def test_a_coalition_is_found_in_its_own_span(play):
    clock = iter(range(32))

    def pairs(rng):
        return [
            rng.sample(group, 2) for group in (("abc", "defg") if next(clock) < 16 else ("ade", "bcfg")) * 3
        ]

    trace = play(pairs)
    assert (found(trace, rounds=range(16)), found(trace, rounds=range(16, 32))) == (
        {"abc", "defg"},
        {"ade", "bcfg"},
    )


def even_noise():
    return lambda rng: [rng.sample(SITES, 2) for _ in range(3)]


def one_busy_giver():
    return lambda rng: [("a", rng.choice(SITES[1:])), rng.sample(SITES, 2)]


def shocks():
    """Three pairs at a time, each dealing for four rounds on end."""
    planned = []

    def pairs(rng):
        planned.extend([] if planned else [[rng.sample(SITES, 2) for _ in range(3)]] * 4)
        return planned.pop()

    return pairs


@pytest.mark.integration
@pytest.mark.parametrize("noise", [even_noise, one_busy_giver, shocks])
def test_noise_is_seldom_called_a_coalition(play, noise):
    """At a true rate of 5%, over 6 of 40 has a chance of 0.3%."""
    traces = [play(noise(), seed) for seed in range(40)]
    assert sum(bool(found(trace)) for trace in traces) <= 6
    if noise is shocks:
        assert sum(bool(found(trace, block=1)) for trace in traces) > 6


def test_the_search_ends_on_a_graph_full_of_ties(play):
    pairs = iter(["ab", "ae", "bc", "bd", "be", "ce", "cf", "de", "ef", "fg"])
    assert found(play(lambda _: list(islice(pairs, 1)))) == set()
