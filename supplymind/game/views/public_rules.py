"""The part of a typed observation that never changes, and each seat's own copy of it."""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from supplymind.game.network import Network
from supplymind.game.rules.state import Board
from supplymind.game.scenario.mechanisms import mechanism_class
from supplymind.game.views import typed
from supplymind.game.views.unvalidated import assembled
from supplymind.harness.core.models import View


class RulesBySeat:
    """Gives each seat of a game a copy of the rules, which it may edit without harm to anyone else.

    A copy for every observation would double its cost, so a seat is given the same one until it edits it.
    """

    def __init__(self) -> None:
        # The rules, every dict and list in them, and what those held when they were made.
        self._copies: dict[str, tuple[typed.Rules, list[Any], list[Any]]] = {}

    def of(self, seat: str, network: Network, board: Board) -> typed.Rules:
        if seat in self._copies:
            rules, parts, unedited = self._copies[seat]
            with suppress(Exception):  # what a policy has put in, an array say, may refuse to be compared
                if parts == unedited:
                    return rules
        rules, parts = pickle.loads(network.remembered("pickled rules", lambda: _pickled(network, board)))
        self._copies[seat] = rules, parts, [part.copy() for part in parts]
        return rules

    def __reduce__(self) -> tuple[Any, ...]:
        return RulesBySeat, ()  # a copy of the game starts without any


def _pickled(network: Network, board: Board) -> bytes:
    rules = typed_rules(network, board)
    return pickle.dumps((rules, list(_containers_in(rules, set()))))


def _containers_in(value: Any, seen: set[int]) -> Iterator[Any]:
    container = vars(value) if isinstance(value, View) else value
    if isinstance(container, dict | list) and id(container) not in seen:
        seen.add(id(container))
        yield container
        for part in container.values() if isinstance(container, dict) else container:
            yield from _containers_in(part, seen)


def typed_rules(network: Network, board: Board) -> typed.Rules:
    sites = list(enumerate(network.warehouses))
    return typed.Rules.model_validate(
        _named(board.rules)
        | {
            "skus": {
                name: dict(sku, typical_units=typical)
                for (name, sku), typical in zip(
                    network.scenario.skus.items(), board.skus["typical_units"].tolist(), strict=True
                )
            },
            "fleeting_prices": network.scenario.bargaining.fleeting_prices,
            "roads": list(network.graph.edges),
            "mechanisms": {
                name: _mechanism(name, each) for name, each in network.scenario.mechanisms.items()
            },
            "routes": _routes(network, board),
            "suppliers": {
                site: {sku: _named(board.supply[w, k]) for k, sku in enumerate(network.skus)}
                for w, site in sites
            },
        }
    )


def _mechanism(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    kind = mechanism_class(name)
    return {
        "description": " ".join((kind.__doc__ or "").split()),
        "settings": settings,
        "actors": kind.actors if kind.action_model else [],
        "action_schema": kind.action_model and kind.action_model.model_json_schema(),
    }


def _routes(network: Network, board: Board) -> dict[str, dict[str, typed.Route]]:
    """There are sites × sites of them, so equal ones are one object. A route's costs follow from its km."""
    km, table = network.km[:, :-1].ravel(), board.routes[:, :-1].ravel()
    _, firsts, kinds = np.unique(km + 1j * table["rounds"], return_index=True, return_inverse=True)
    distinct = [
        assembled(
            typed.Route, {"km": length, "rounds": rounds, "unit_cost": unit_cost, "driver_cost": driver_cost}
        )
        for length, (unit_cost, driver_cost, rounds) in zip(
            km[firsts].tolist(), table[firsts].tolist(), strict=True
        )
    ]
    routes = {}
    for source, row in zip(network.holders, kinds.reshape(len(network.holders), -1).tolist(), strict=True):
        routes[source] = dict(zip(network.warehouses, map(distinct.__getitem__, row), strict=True))
        routes[source].pop(source, None)
    return routes


def _named(row: Any) -> dict[str, Any]:
    return dict(zip(row.dtype.names, row.item(), strict=True))
