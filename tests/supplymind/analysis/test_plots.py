import copy
import io

import networkx as nx
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text

from supplymind import Episode, Trace, UsageError, analysis

PLOTS = [name for name in analysis.__all__ if name.startswith("plot_")]


def draw(name, data):
    ax = Figure().subplots()
    assert getattr(analysis, name)(data, ax=ax) is ax
    return ax


def words(ax):
    return {text.get_text() for text in ax.findobj(Text)}


@pytest.mark.parametrize("name", PLOTS)
def test_every_plot_draws_one_trace_and_an_empty_one(story, name):
    ax, empty = draw(name, story), draw(name, Trace(story.header, [], None))
    assert ax.get_title("left")
    if name not in ("plot_communities", "plot_shapley", "plot_subgroups"):  # these look the same either way
        assert len(ax.get_children()) > len(empty.get_children())


@pytest.mark.integration
@pytest.mark.parametrize("name", PLOTS)
def test_every_plot_renders_several_traces_and_keeps_labels_as_text(story, name):
    odd = copy.deepcopy(story)
    odd.rounds[-1]["policy"] = r"_$\nonsense{$"
    ax = getattr(analysis, name)(odd if name == "plot_coalitions" else [story, odd])
    ax.figure.savefig(io.BytesIO(), dpi=30)
    pyplot.close(ax.figure)
    if name in ("plot_rewards", "plot_inequality"):
        assert r"_\$\nonsense{\$" in words(ax)


def test_plots_show_their_tables_figures(story):
    bars = draw("plot_shapley", analysis.shapley(story))
    assert [bar.get_width() for bar in bars.patches] == pytest.approx([22.5, 13.5, 9, 0])
    assert [label.get_text() for label in bars.get_yticklabels()] == ["poor", "kind", "greedy", "hermit"]
    assert {"60", "-5"} <= words(draw("plot_welfare", analysis.rewards(story)))
    spans = draw("plot_coalitions", analysis.memberships(story)).patches
    assert [(bar.get_x(), bar.get_width()) for bar in spans] == [(0.5, 3), (0.5, 2), (0.5, 3)]
    assert len(draw("plot_trade_graph", analysis.trade_graph(story, rounds=range(2))).patches) == 1
    assert "offer → refusal → counter → deal" in words(draw("plot_negotiations", story))


def test_a_privileged_policy_is_marked(world):
    scenario = world({"a": ("kind", 2), "b": ("kind", 0)}, [(0, "b", 1)], 2)
    plain, told = (Episode(scenario, trace=True).play(name).trace for name in ("noop", "informed"))
    relieved = told.fork(1, policy="noop")
    assert list(analysis.inequality([plain, told, relieved])["privileged"]) == [False, True, True]
    for name, data in [
        ("plot_rewards", [plain, told]),
        ("plot_inequality", [plain, told]),
        ("plot_acceptance", analysis.acceptance(told, by="policy")),
    ]:
        assert [text for text in words(draw(name, data)) if "privileged" in text] == ["informed (privileged)"]


def test_a_graph_with_loops_fills_its_axes():
    graph = nx.DiGraph()
    graph.add_nodes_from((name, {"personality": name}) for name in "abcd")
    graph.add_weighted_edges_from([("a", "a", 1), ("b", "b", 2), ("a", "b", 3), ("c", "d", 4)])
    assert max(draw("plot_trade_graph", graph).get_xlim()) < 3


def test_a_plot_says_which_table_it_takes(story):
    for name, data, message in [
        ("plot_honesty", analysis.service(story), "analysis.honesty"),
        ("plot_shapley", analysis.trade_graph(story), "analysis.shapley"),
        ("plot_trade_graph", analysis.service(story), "analysis.trade_graph"),
        ("plot_goodwill_graph", analysis.trade_graph(story), "analysis.goodwill_graph"),
        ("plot_coalitions", [story, story], "shows one trace"),
    ]:
        with pytest.raises(UsageError, match=message):
            draw(name, data)
