"""Reads a networkx graph as a scenario's roads and warehouses."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import networkx as nx

from supplymind.game.scenario.sections import DEPOT, Warehouse
from supplymind.harness.core.models import merged
from supplymind.harness.errors import ScenarioError, brief, unknown


def as_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, with the graph under "roads" turned into a list of roads and a warehouse for each node."""
    graph: nx.Graph = given["roads"]
    if graph.is_directed():
        raise ScenarioError("roads: every road runs both ways, so give graph.to_undirected()")
    if DEPOT not in graph:
        raise ScenarioError(
            f"roads: the graph needs a node {DEPOT!r}. Add it, or rename one with networkx.relabel_nodes"
        )
    if len(set(map(str, graph))) < len(graph):
        raise ScenarioError("roads: two nodes of the graph have the same name as text")
    roads = []
    for start, end, km in graph.edges(data="km"):
        if km is None:
            raise ScenarioError(
                f"roads: the edge from {brief(start)} to {brief(end)} has no 'km'. "
                "Give every edge one, as with networkx.set_edge_attributes(graph, 30, 'km')"
            )
        roads.append({"between": (str(start), str(end)), "km": km})
    sites = {str(node): _site(node, graph.nodes[node]) for node in graph if node != DEPOT}
    return merged({"warehouses": sites}, {**given, "roads": roads})


def _site(node: Any, attributes: Mapping[Any, Any]) -> dict[str, Any]:
    """Attributes of the graph's own, such as a position, are left alone, unless they look like a slip."""
    fields = Warehouse.field_names()
    for name in attributes:
        if name not in fields and get_close_matches(str(name).lower(), fields, cutoff=0.85):
            raise ScenarioError(f"roads: node {brief(node)}: {unknown('attribute', name, fields)}")
    return {name: value for name, value in attributes.items() if name in fields}
