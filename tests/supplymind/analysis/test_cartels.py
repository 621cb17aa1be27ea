import copy

import numpy as np
import pytest

from supplymind import Episode, Trace, UsageError, analysis, load_task
from supplymind.audit.alliances import (
    ENDED_EARLY,
    FALSE_ALARM,
    FORMED,
    FOUND,
    alliance_figures,
    share_ended_early,
    with_cartel,
)

RING = ("warehouse_1", "warehouse_3", "warehouse_4")


@pytest.fixture(scope="module")
def pair():
    """One case, as it is and with a ring."""
    plain = Episode("open_bargaining", 0, pool="train", trace=True).play("reactive").trace
    planted = with_cartel(plain.task.scenario, plain.header["hidden"]["personalities"], RING)
    return plain, Episode(planted, 0, pool="train", trace=True).play("reactive").trace


def test_a_ring_that_backs_its_fellows_reports_is_named(pair):
    table = analysis.cartels(pair)
    assert list(table["significant"]) == [False, True]
    assert (table["members"][1], table["evidence"][1]) == (RING, "backing")
    assert table["strength"][1] > table["null_limit"][1]


def test_nothing_hidden_is_read(pair):
    public = copy.deepcopy(pair[1])
    public.header["hidden"] = {}
    for field in ("personalities", "mix", "warehouses"):
        del public.header["scenario"][field]
    for line in public.rounds:
        line["hidden"] = {}
    assert analysis.cartels(public).equals(analysis.cartels(pair[1]))


@pytest.mark.parametrize("favour", [0.5, 0])
def test_a_ring_that_only_quotes_its_fellows_less_is_named(world, move, favour):
    plotter = {"collude": {"floor": 1, "backing": 0, "favour": favour}}
    sites = {name: ("greedy" if name in "bd" else "hermit", 9) for name in "abcd"}
    kinds = {"greedy": plotter, "hermit": {"greed": 1}}
    scenario = world(sites, [], 16, personalities=kinds, bargaining={"counter_margin": [0, 0.3]})
    episode = Episode(scenario, trace=True)
    for steps in "1121323321312213":
        episode.step(move(*(("abcd"[giver], "abcd"[giver - int(steps)], 1, 1.0) for giver in range(4))))
    found = analysis.cartels(episode).query("significant")
    assert list(zip(found["members"], found["evidence"], strict=True)) == [(("b", "d"), "prices")] * bool(
        favour
    )


def test_too_little_to_go_by_gives_no_row_and_bad_options_are_named(story, world):
    alone = Episode(world({"a": ("kind", 1)}, [], 2), trace=True).play("noop")
    assert analysis.cartels([story, Trace(story.header, [], None), alone]).empty
    with pytest.raises(UsageError, match="no p-value can be as low"):
        analysis.cartels(story, shuffles=9)


def test_planted_sites_keep_their_personalities(pair):
    plain, planted = (trace.header["hidden"] for trace in pair)
    for site, traits in planted["traits"].items():
        assert planted["personalities"][site].removeprefix("plotting_") == plain["personalities"][site]
        assert ("collude_floor" in traits) == (site in RING)


def test_the_share_that_ends_early_is_of_all_coalitions():
    scores = {FORMED: np.array([1.0, 7, 0]), ENDED_EARLY: np.array([1.0, 1, 0])}
    assert share_ended_early(scores).mean() == pytest.approx(2 / 8)


@pytest.mark.integration
def test_the_audit_finds_planted_cartels_and_few_others():
    task = load_task("open_bargaining")
    figures = [alliance_figures(task, task.case(seed, "train")) for seed in range(10)]
    assert sum(each[FOUND] for each in figures) >= 7
    assert sum(each[FALSE_ALARM] for each in figures) <= 1
