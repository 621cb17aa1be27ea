import networkx as nx
import pytest

from supplymind import Scenario, ScenarioError
from supplymind.game.network import Network
from tests.supplymind.tables import order, plain


def line(*nodes):
    graph = nx.path_graph(nodes)
    nx.set_edge_attributes(graph, 30, "km")
    return graph


def test_nodes_become_warehouses_and_edges_roads():
    graph = line("central_depot", 0, 1)
    graph.nodes[1].update(drivers=9, size=2, pos=(3, 4))
    scenario = Scenario(rounds=2, skus={"rice": {}}, roads=graph, warehouses={"1": {"size": 3}})
    assert (scenario.warehouses["1"].drivers, scenario.warehouses["1"].size) == (9, 3)
    assert Network(scenario).km.tolist() == [[0, 30, 30], [30, 0, 60], [30, 60, 0]]


def test_a_graph_replaces_the_network_and_keeps_what_is_known_of_its_sites():
    scenario = plain().changed(roads=line("central_depot", "c", "d"))
    assert {name: site.personality for name, site in scenario.warehouses.items()} == {"c": "plain", "d": None}
    assert nx.utils.graphs_equal(scenario.changed(roads=scenario.graph()).graph(), scenario.graph())


def test_a_dropped_warehouse_takes_its_roads_along():
    assert list(plain().changed(warehouses={"c": None}).graph()) == ["a", "b", "central_depot"]


def test_a_dropped_warehouse_or_sku_takes_its_orders_and_figures_along():
    outage = {"kind": "outage", "warehouse": "c", "round": 0}
    orders = [order("a", 1), order("c", 2), order("a", 3) | {"sku": "tea"}]
    scenario = plain(
        skus={"tea": {}}, orders=orders, disruptions=[outage], warehouses={"a": {"stock": {"tea": 4}}}
    )
    rest = scenario.changed(warehouses={"c": None}, skus={"tea": None})
    assert ([each.units for each in rest.orders], rest.disruptions) == ([1], [])
    assert "tea" not in rest.warehouses["a"].stock


def misspelt():
    graph = line("central_depot", "a")
    graph.nodes["a"]["driver"] = 3
    return graph


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (line("a", "b"), "needs a node 'central_depot'"),
        (line("central_depot", "a").to_directed(), "to_undirected"),
        (line("central_depot", 1, "1"), "same name"),
        (nx.path_graph(["central_depot", "a"]), "has no 'km'"),
        (nx.union(line("central_depot", "a"), line("b", "c")), "none leads from central_depot to b"),
        (misspelt(), "Did you mean 'drivers'"),
    ],
)
def test_a_graph_that_is_no_road_network_is_refused(graph, message):
    with pytest.raises(ScenarioError, match=message):
        plain().changed(roads=graph)
