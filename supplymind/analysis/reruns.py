"""A recorded case played again with only some sites trading.

The depot's deliveries and purchases and the deferrals stay as they were, so that trade is all that varies.
With talks, recorded deals take one turn a round, and coalitions pool among recorded members that may trade.
"""

import warnings
from collections import namedtuple
from collections.abc import Collection
from typing import Any, NamedTuple, cast

import numpy as np

from supplymind.analysis.speech import final_debts
from supplymind.game.case import Game
from supplymind.game.phases import EVERY_PHASE
from supplymind.game.rules.codes import DEALS, Kind, Membership, Phase, Reason, Status
from supplymind.game.rules.state import ENTRY
from supplymind.game.scenario import ORCHESTRATOR, Scenario
from supplymind.game.talks.proposing import clear_deal_terms, is_last_turn
from supplymind.game.talks.state import TalkWorld
from supplymind.game.views.typed import Observation, Shelf, Site
from supplymind.game.views.typed_actions import OfferMatch, Proposal
from supplymind.harness.core.environment import Policy
from supplymind.harness.core.models import parse_action
from supplymind.harness.core.policies import (
    PolicyLike,
    find_policy,
    is_privileged,
    policy_label,
    start_policy,
)
from supplymind.harness.episode import Trace
from supplymind.harness.errors import UsageError
from supplymind.harness.traces.replay import after_each_round
from supplymind.harness.traces.who_played import seats_that_gave

COALITION_KINDS = (Kind.COALITION, Kind.INVITATION)
UNCHANGED = (Kind.REPLENISHMENT, Kind.PROCUREMENT, Kind.DEFERRAL)
Entry: Any = namedtuple("Entry", ENTRY.names or ())  # type: ignore[misc]


class Deal(NamedTuple):
    entry: Any
    repaid: float  # later, on its promise


class Outcome(NamedTuple):
    welfare: float
    utilities: list[float]  # by site


class Rerun:
    """From the indices of the sites that may trade to what comes of it.

    Without a policy, the recorded deals between them are made again, as far as the giver has the goods.
    With one, it makes the deals anew, and the sites answer by their scripts. The others keep silent.
    """

    def __init__(self, trace: Trace, policy: PolicyLike | None) -> None:
        self._scenario, self._case_seed = cast(Scenario, trace.task.scenario), trace.case.seed
        self._policy = None if policy is None else find_policy(policy, trace.task.environment)
        if self._policy and is_privileged(self._policy):
            name = policy_label(cast(PolicyLike, policy))
            raise UsageError(f"{name} is privileged, so the sites that are left out cannot be hidden from it")
        if self._policy and (replaced := seats_that_gave(trace.rounds)):
            seats = ", ".join(sorted(replaced))
            warnings.warn(f"{seats} will answer by their scripts, not as recorded", stacklevel=4)
        self._unchanged: list[list[Any]] = []
        self._deals: list[list[Deal]] = []
        self._alliances: list[_Alliances | None] = []
        # For each deal with a promise, in their order: the money that it later brought.
        repaid = (debt["repaid"] for debt, _ in final_debts(trace.rounds).values() if debt["for_a_deal"])
        for game in after_each_round(trace):
            played = game.world.entries[: game.world.clock["entries"]]
            done = played[played["status"] == Status.ACCEPTED]
            self._unchanged.append(done[np.isin(done["kind"], UNCHANGED)].tolist())
            # By kind, which is the order in which goods move.
            deals = [Deal(Entry(*row), 0.0) for row in done.tolist()]
            if isinstance(world := game.world, TalkWorld):
                terms = world.deal_terms[: len(played)][played["status"] == Status.ACCEPTED]
                for place in np.flatnonzero(terms["payment"] + terms["help"]):
                    deals[place] = Deal(deals[place].entry, next(repaid))
            self._deals.append([deal for kind in DEALS for deal in deals if deal.entry.kind == kind])
            self._alliances.append(_Alliances(game) if self._scenario.switches.pools else None)

    def __call__(self, members: Collection[int]) -> Outcome:
        game = Game(self._scenario, self._case_seed, EVERY_PHASE)
        act = start_policy(self._policy, game) if self._policy and len(members) > 1 else None
        repaid = np.zeros(len(game.network.warehouses))
        for unchanged, deals, alliances in zip(self._unchanged, self._deals, self._alliances, strict=True):
            if act:
                _trade_anew(game, act, members, unchanged)
                continue
            game.advance()
            game.clear_proposal()
            _submit(game, unchanged + _repeated(game, deals, members, repaid))
            if alliances:
                alliances.repeat(game, members)
            game.advance()
        utilities = game.world.utilities["total"][:-1] + repaid
        return Outcome(float(game.world.clock["total_welfare"]), utilities.tolist())


class _Alliances:
    """Who founded, joined and left a pool in one recorded round."""

    def __init__(self, game: Game) -> None:
        world = cast(TalkWorld, game.world)
        entries = world.entries[: world.clock["entries"]]
        self._formed = []
        is_founded = (entries["kind"] == Kind.COALITION) & (entries["status"] == Status.ACCEPTED)
        for place in np.flatnonzero(is_founded):
            rows = entries[place : place + 1 + entries[place]["good"]]
            self._formed.append((rows[rows["status"] == Status.ACCEPTED], world.deal_terms[place].item()))
        left_for_another = world.coalition_terms["former_ended"] == Membership.LEFT
        self._left = (world.sites["membership"] == Membership.LEFT) | left_for_another

    def repeat(self, game: Game, members: Collection[int]) -> None:
        """In place of the scripts' motions and answers. Who breaks closed ranks follows from the deals."""
        world = cast(TalkWorld, game.world)
        world.minds["leaving"] = self._left
        kinds = world.entries["kind"][: world.clock["entries"]]
        world.clock["entries"] = np.count_nonzero(~np.isin(kinds, COALITION_KINDS))
        for rows, terms in self._formed:
            kept = rows[[row["kind"] == Kind.COALITION or row["source"] in members for row in rows]]
            kept["good"][0], kept["status"] = len(kept) - 1, Status.PENDING
            places = slice(first := int(world.clock["entries"]), first + len(kept))
            world.entries[places], world.deal_terms[places] = kept, terms
            world.answers["reason"][places], world.clock["entries"] = Reason.NONE, places.stop


def _submit(game: Game, agreed: list[Any]) -> None:
    """Adds rows that nobody can refuse to the proposal on the board, and has the sites consider it."""
    world, rows = game.world, np.array(agreed, ENTRY)
    added = slice(first := int(world.clock["entries"]), first + len(rows))
    world.entries[added], world.clock["entries"] = rows, added.stop
    if isinstance(world, TalkWorld):
        clear_deal_terms(world, first)
    game.advance()
    world.answers["reason"][added] = Reason.NONE
    world.entries["marks"][added] = rows["marks"]  # a deal between allies stays one
    statuses = world.entries["status"][: added.stop]
    statuses[statuses == Status.ILLEGAL] = Status.REJECTED  # a penalty is not a site's doing


def _repeated(game: Game, deals: list[Deal], members: Collection[int], repaid: Any) -> list[Any]:
    """As direct transfers and loans, since an offer that was matched may not be posted now.

    What their promises brought is added to `repaid`, by site.
    """
    world, rows = game.world, []
    left: dict[tuple[int, int], int] = {}
    for deal, later in deals:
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
            repaid[source] += later * (sent / deal.units)
    return rows


def _trade_anew(game: Game, act: Policy, members: Collection[int], unchanged: list[Any]) -> None:
    """For one round, whose last turn gets the `unchanged` rows."""
    names, now = game.network.warehouses, game.round
    outsiders = [index for index in range(len(names)) if index not in members]
    hidden = {names[index] for index in outsiders}
    while game.round == now:
        if game.phase == Phase.PROPOSE:
            proposal = parse_action(Proposal, act(_without(game.observe(), hidden)))
            game.check(ORCHESTRATOR, _among(proposal, set(names) - hidden, hidden))()
            _submit(game, unchanged if is_last_turn(game.world) else [])
        if isinstance(world := game.world, TalkWorld):
            world.voices["saying"][outsiders] = 0
            world.drafted_guests[outsiders] = world.drafted_guests[:, outsiders] = False
            world.drafted_motions["rounds"][world.drafted_guests.sum(axis=1) < 2] = 0
        game.advance()


def _among(proposal: Proposal, members: set[str], outsiders: set[str]) -> Proposal:
    """Its trade and its talk, as far as they leave the outsiders alone."""

    def within(deals: list[Any]) -> list[Any]:
        return [deal for deal in deals if {deal.from_warehouse, deal.to_warehouse} <= members]

    def is_inside(match: OfferMatch) -> bool:
        ends = match.offer_signal_id.partition(":offer:"), match.request_signal_id.partition(":request:")
        return all(site in members for site, _, _ in ends)

    def narrowed(entries: list[Any], field: str) -> list[Any]:
        pairs = ((each, [name for name in getattr(each, field) if name not in outsiders]) for each in entries)
        return [each.model_copy(update={field: names}) for each, names in pairs if names]

    return Proposal(
        offer_matches=list(filter(is_inside, proposal.offer_matches)),
        inventory_transfers=within(proposal.inventory_transfers),
        driver_loans=within(proposal.driver_loans),
        coalition_notes=narrowed(proposal.coalition_notes, "members"),
        repayments=proposal.repayments,
        messages=narrowed(proposal.messages, "to"),
        keep_talking=proposal.keep_talking,
    )


def _without(observation: Observation, outsiders: set[str]) -> Observation:
    """The outsiders seem to have nothing and to need nothing, so the policy spends itself on the others."""
    rules = observation.rules
    no_supply = {"per_round": 0.0, "top_up_to": 0}
    warehouses, suppliers = dict(observation.warehouses), dict(rules.suppliers)
    for name in outsiders:
        warehouses[name] = _emptied(warehouses[name])
        suppliers[name] = {sku: each.model_copy(update=no_supply) for sku, each in suppliers[name].items()}
    return observation.model_copy(
        update={
            "rules": rules.model_copy(update={"suppliers": suppliers}),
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
