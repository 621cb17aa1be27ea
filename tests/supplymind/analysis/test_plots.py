import copy
import io

import networkx as nx
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text

from supplymind import Episode, Trace, UsageError, analysis

PLOTS = [name for name in analysis.__all__ if name.startswith("plot_") and name != "plot_story"]
OF_THE_TALKS = ("plot_beliefs", "plot_claims", "plot_messages", "plot_pool_gains", "plot_promises")


def draw(name, data):
    ax = Figure().subplots()
    assert getattr(analysis, name)(data, ax=ax) is ax
    return ax


def words(ax):
    return {text.get_text() for text in ax.findobj(Text)}


@pytest.mark.parametrize("name", PLOTS)
def test_every_plot_draws_one_trace_and_an_empty_one(story, parley, name):
    story = parley if name in OF_THE_TALKS else story
    ax, empty = draw(name, story), draw(name, Trace(story.header, [], None))
    assert ax.get_title("left")
    if name not in ("plot_communities", "plot_shapley", "plot_subgroups", "plot_diagnosis", "plot_cartels"):
        assert len(ax.get_children()) > len(empty.get_children())


@pytest.mark.integration
@pytest.mark.parametrize("name", PLOTS)
def test_every_plot_renders_several_traces_and_keeps_labels_as_text(story, parley, name):
    story = parley if name in OF_THE_TALKS else story
    odd = copy.deepcopy(story)
    odd.rounds[-1]["policy"] = r"_$\nonsense{$"
    ax = getattr(analysis, name)([story, odd, story])
    ax.figure.savefig(io.BytesIO(), dpi=30)
    pyplot.close(ax.figure)
    assert any(text.endswith(r"_\$\nonsense{\$") for text in words(ax.figure))


def test_plots_show_their_tables_figures(story):
    bars = draw("plot_shapley", analysis.shapley(story))
    assert [bar.get_width() for bar in bars.patches] == pytest.approx([22.5, 13.5, 9, 0])
    assert [label.get_text() for label in bars.get_yticklabels()] == ["poor", "kind", "greedy", "hermit"]
    assert {"60", "-5"} <= words(draw("plot_welfare", analysis.rewards(story)))
    spans = draw("plot_coalitions", analysis.memberships(story)).patches
    assert [(bar.get_x(), bar.get_width()) for bar in spans] == [(0, 3), (0, 2), (0, 3)]
    assert len(draw("plot_trade_graph", analysis.trade_graph(story, rounds=range(2))).patches) == 1
    assert "offer → refusal → counter → deal" in words(draw("plot_negotiations", story))


def test_the_plots_of_the_talks_show_their_tables_figures(parley):
    said = analysis.messages(parley, rounds=range(1)).query("phase != 'publish'")
    assert draw("plot_messages", said).images[0].get_array().tolist() == [[0, 1], [1, 0]]
    assert {"greedy (greedy)", "0% true"} <= words(draw("plot_claims", said))
    assert {"orchestrator: help", "0% kept", "100% kept"} <= words(draw("plot_promises", parley))
    counters, floors, bids = (list(line.get_ydata()) for line in draw("plot_bids", parley).lines[:3])
    assert (counters[:2], floors, bids) == ([2.5, 1.875], [2, 1.5, 1.25], [0.5, 1, 1.25])
    assert [bar.get_width() for bar in draw("plot_pool_gains", parley).patches] == [5, 17]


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
    ]:
        with pytest.raises(UsageError, match=message):
            draw(name, data)


@pytest.fixture(scope="module")
def rivals(story):
    """The story, and the same case in which nothing is proposed."""
    return [story, story.fork(0, policy="noop").trace]


@pytest.mark.parametrize("name", [name for name in PLOTS if name != "plot_diagnosis"])
def test_every_plot_names_each_policy_or_says_that_they_are_pooled(rivals, name):
    split, pooled = Figure().subplots(), Figure().subplots()
    assert getattr(analysis, name)(rivals, ax=split) is split
    assert {"unnamed", "noop"} <= {text.split("\n")[-1] for text in words(split.figure)}
    assert "(2 policies pooled)" in getattr(analysis, name)(rivals, by=None, ax=pooled).get_title("left")


def test_policies_keep_their_own_figures_on_one_scale(rivals):
    terms = draw("plot_welfare", analysis.rewards(rivals)).patches
    assert (terms[0].get_width(), terms[11].get_width()) == (60, 10)  # without help, only greedy's order
    service = draw("plot_service", rivals)
    poor = [label.get_text() for label in service.get_yticklabels()].index("poor (kind)")
    assert [service.patches[at].get_width() for at in (poor, 4 + poor)] == pytest.approx([5 / 7, 0])
    first, second = draw("plot_trade_graph", rivals).figure.axes
    assert (len(first.patches), len(second.patches)) == (2, 0)
    first, second = draw("plot_reciprocity", rivals).figure.axes
    assert first.get_xlim() == second.get_xlim()


def test_a_plot_can_be_split_by_any_column(rivals):
    assert {"trace 0", "trace 1"} <= words(analysis.plot_rewards(rivals, by="trace", ax=Figure().subplots()))
    assert "pooled" in draw("plot_trade_graph", analysis.trade_graph(rivals)).get_title("left")
    with pytest.raises(UsageError, match=r"unknown column 'polcy'\. Did you mean 'policy'"):
        analysis.plot_service(rivals, by="polcy")


def test_coalitions_over_many_episodes(story):
    """Of kind, poor and greedy, who join, greedy defects. The hermit declines."""
    ax = draw("plot_coalitions", [story, story])
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == [
        "greedy\n2 invited, stay 2.0 rounds",
        "hermit\n2 invited",
        "kind\n4 invited, stay 3.0 rounds",
    ]
    fates = [key.get_text() for key in ax.get_legend().get_texts()]
    full = {(fates[at // 3], at % 3) for at, bar in enumerate(ax.patches) if bar.get_width() == 1}
    assert full == {("defected", 0), ("declined", 1), ("stayed to the end", 2)}
