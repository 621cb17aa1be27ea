"""A recorded case played again with only some sites trading.

The depot's deliveries and purchases and the deferrals stay as they were, so that trade is all that varies.
"""

import warnings
from collections import namedtuple
from collections.abc import Collection
from typing import Any, NamedTuple, cast

import numpy as np

from supplymind.game.case import Game
from supplymind.game.rules.codes import Kind, Phase, Reason, Status
from supplymind.game.rules.state import ENTRY
from supplymind.game.scenario import ORCHESTRATOR, Scenario
from supplymind.game.views.acting import ProposalRows
from supplymind.game.views.typed import Observation, Proposal, Shelf, Site
from supplymind.harness.core.environment import Policy
from supplymind.harness.core.models import parse_action
from supplymind.harness.core.policies import (
    PolicyLike,
    find_policy,
    is_privileged,
    policy_label,
    start_policy,
)
from supplymind.harness.errors import UsageError
from supplymind.harness.traces.replay import after_each_round
from supplymind.harness.traces.trace import Trace

DEALS = (Kind.OFFER_MATCH, Kind.TRANSFER, Kind.LOAN)
UNCHANGED = (Kind.REPLENISHMENT, Kind.PROCUREMENT, Kind.DEFERRAL)
Entry: Any = namedtuple("Entry", ENTRY.names or ())  # type: ignore[misc]


class Outcome(NamedTuple):
    welfare: float
    utilities: list[float]  # by site


class Rerun:
    """From the indices of the sites that may trade to what comes of it.

    Without a policy, the recorded deals between them are made again, as far as the giver has the goods.
    With one, it makes the deals anew, and the sites answer by their scripts.
    """

    def __init__(self, trace: Trace, policy: PolicyLike | None) -> None:
        self._scenario, self._case_seed = cast(Scenario, trace.task.scenario), trace.case.seed
        self._policy = None if policy is None else find_policy(policy, trace.task.environment)
        if self._policy and is_privileged(self._policy):
            name = policy_label(cast(PolicyLike, policy))
            raise UsageError(f"{name} is privileged, so the sites that are left out cannot be hidden from it")
        if self._policy and (replaced := trace.players.keys() - {ORCHESTRATOR}):
            warnings.warn(
                f"{', '.join(sorted(replaced))} will answer by their scripts, not as recorded", stacklevel=4
            )
        self._unchanged: list[list[Any]] = []
        self._deals: list[list[Any]] = []
        for game in after_each_round(trace):
            played = game.world.entries[: game.world.clock["entries"]]
            done = played[played["status"] == Status.ACCEPTED]
            self._unchanged.append(done[np.isin(done["kind"], UNCHANGED)].tolist())
            # By kind, which is the order in which goods move.
            self._deals.append([Entry(*row) for kind in DEALS for row in done[done["kind"] == kind].tolist()])

    def __call__(self, members: Collection[int]) -> Outcome:
        game = Game(self._scenario, self._case_seed, 1 << Phase.RESPOND)
        act = start_policy(self._policy, game) if self._policy and len(members) > 1 else None
        for unchanged, deals in zip(self._unchanged, self._deals, strict=True):
            if act:
                room = len(game.world.entries) - len(unchanged)
                _play(game, unchanged, _proposed(game, act, members, room))
            else:
                _play(game, unchanged + _repeated(game, deals, members), [])
        return Outcome(float(game.world.clock["total_welfare"]), game.world.utilities["total"][:-1].tolist())


def _play(game: Game, agreed: list[Any], proposed: list[Any]) -> None:
    world, rows = game.world, np.array(agreed + proposed, ENTRY)
    world.clock["entries"], entries = len(rows), world.entries[: len(rows)]
    entries[:] = rows
    game.advance()
    world.answers["reason"][: len(agreed)] = Reason.NONE
    entries["marks"][: len(agreed)] = rows["marks"][: len(agreed)]  # a deal between allies stays one
    illegal = entries["status"] == Status.ILLEGAL
    entries["status"][illegal] = Status.REJECTED  # a penalty is not a site's doing
    game.advance()


def _repeated(game: Game, deals: list[Any], members: Collection[int]) -> list[Any]:
    """As direct transfers and loans, since an offer that was matched may not be posted now."""
    world, rows = game.world, []
    left: dict[tuple[int, int], int] = {}
    for deal in deals:
        source, good = deal.source, deal.good
        if source not in members or deal.target not in members:
            continue
        is_loan = good == len(game.network.skus)
        if (source, good) not in left:
            site = world.sites[source]
            own_drivers = site["free_drivers"] - site["borrowed_drivers"]
            left[source, good] = int(own_drivers if is_loan else world.shelves[source, good]["units"])
        if (sent := min(deal.units, left[source, good])) > 0:
            left[source, good] -= sent
            kind = Kind.LOAN if is_loan else Kind.TRANSFER
            rows.append(deal._replace(kind=kind, units=sent, price=deal.price * (sent / deal.units)))
    return rows


def _proposed(game: Game, act: Policy, members: Collection[int], most: int) -> list[Any]:
    network = game.network
    outsiders = {name for index, name in enumerate(network.warehouses) if index not in members}
    proposal = parse_action(Proposal, act(_without(game.observe(), outsiders)))
    notes = [
        note.model_copy(update={"members": [name for name in note.members if name not in outsiders]})
        for note in proposal.coalition_notes
    ]
    proposal = proposal.model_copy(update={"coalition_notes": notes})
    rows = np.array(ProposalRows(network, proposal, most).rows, ENTRY)
    inside = np.isin(rows["source"], list(members)) & np.isin(rows["target"], list(members))
    return rows[(np.isin(rows["kind"], DEALS) & inside) | (rows["kind"] >= Kind.COALITION)].tolist()


def _without(observation: Observation, outsiders: set[str]) -> Observation:
    """The outsiders seem to have nothing and to need nothing, so the policy spends itself on the others."""
    rules = observation.rules
    warehouses = {
        name: _emptied(site) if name in outsiders else site for name, site in observation.warehouses.items()
    }
    suppliers = {
        name: {
            sku: each.model_copy(update={"per_round": 0.0, "top_up_to": 0}) for sku, each in by_sku.items()
        }
        for name, by_sku in rules.suppliers.items()
        if name in outsiders
    }
    return observation.model_copy(
        update={
            "rules": rules.model_copy(update={"suppliers": rules.suppliers | suppliers}),
            "warehouses": warehouses,
            "offers": [each for each in observation.offers if each.warehouse_id not in outsiders],
            "requests": [each for each in observation.requests if each.warehouse_id not in outsiders],
            "shipments": [each for each in observation.shipments if each.target not in outsiders],
        }
    )


def _emptied(site: Site) -> Site:
    zeros: dict[str, Any] = dict.fromkeys(Shelf.model_fields, 0)
    stock = {
        sku: Shelf(**zeros | {"units_by_age": [0] * len(shelf.units_by_age)})
        for sku, shelf in site.stock.items()
    }
    return site.model_copy(update={"stock": stock, "own_drivers": 0, "free_drivers": 0, "absent_drivers": 0})
