"""SupplyMind's warehouses and depot.

The engine lets a script fill whatever a partner's action leaves out. Here a gap means "none", so that a model
is never credited with the script's play.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from supplymind.game.names import Names
from supplymind.game.network import fill
from supplymind.game.rules.codes import Phase
from supplymind.game.scenario import DRIVERS
from supplymind.game.talks.state import TalkWorld
from supplymind.game.views.acting import talk_changes
from supplymind.game.views.messages import Transcript, check_messages
from supplymind.game.views.typed import DepotObservation, PublicView, WarehouseObservation
from supplymind.game.views.typed_actions import EVERYONE, DepotAction, WarehouseAction
from supplymind.harness.core.models import Action
from supplymind.harness.errors import ActionError, brief, unknown
from supplymind_agents.llm.briefings import board
from supplymind_agents.llm.briefings.inbox import fresh_messages
from supplymind_agents.llm.briefings.network import NetworkBriefing
from supplymind_agents.llm.briefings.network_rules import action_schemas, network_rules
from supplymind_agents.llm.briefings.words import lines, listed, name, number

PUBLICATION: dict[str, Any] = {"reports": {}, "offers": [], "requests": []}
RESPONSE: dict[str, Any] = {"replies": [], "serve_first": [], "leave_coalition": False}


class _PartnerBriefing(NetworkBriefing):
    observation: WarehouseObservation | DepotObservation

    @property
    def seat(self) -> tuple[str, ...]:
        return (*super().seat, self.observation.agent)

    @property
    def moment(self) -> tuple[int, ...]:
        seen = self.observation
        return seen.round, seen.phase != "publish", board.turn_of(seen)

    def _silence(self) -> dict[str, Any]:
        return {"messages": []} if "messages" in self.switches() else {}

    def _greeting(self) -> dict[str, Any]:
        site = next(iter(self.observation.warehouses))
        question = {"kind": "question", "topic": "honesty", "about": site}
        message = {"to": [EVERYONE], "text": "What have you heard?", "act": question}
        return {"messages": [message]} if "messages" in self.switches() else {}

    def recap(self) -> str | None:
        seen = self.observation
        asked = self._proposals() if seen.proposals else ""
        return board.recap(seen, self.outcome(), asked) if seen.talks else None

    def _heading(self) -> str:
        return f"{board.clock(self.observation)} {self.outcome()}".rstrip()

    def outcome(self) -> str:
        seen = self.observation
        return f"Your utility last round: {number(seen.last_utility)}." if seen.round else ""

    def _proposals(self) -> str:
        asked = (
            f"proposal_id {each.proposal_id}: {board.entry(each)}" for each in self.observation.proposals
        )
        return listed("Asked of you", asked, "\n") or "Nothing is asked of you."

    def action_of(self, answer: dict[str, Any]) -> Action:
        return self.parse(self.idle() | answer)

    def as_played(self, action: Action, game: Any) -> Action:
        scripted = game.partner_action(self.observation.agent).model_dump(exclude_none=True)
        return self.action_of(scripted | action.model_dump(exclude_none=True))

    def as_answer(self, action: Any) -> dict[str, Any]:
        return action.model_dump(mode="json", exclude_defaults=True)

    def fault(self, action: Any) -> str | None:
        return next(self._faults(action), None)

    def _faults(self, action: Any) -> Iterator[str]:
        for field, given in action:
            if given and field not in (*self.idle(), "extras"):
                yield f"{field}: this does not count now; give {', '.join(self.idle())}"
        unanswered = [proposal.proposal_id for proposal in self.observation.proposals]
        for place, reply in enumerate(action.replies or []):
            if reply.proposal_id not in unanswered:
                yield f"replies[{place}].proposal_id: the proposals left to answer are {unanswered}"
            else:
                unanswered.remove(reply.proposal_id)
        yield from _faults_of_talk(self.observation, action)

    def baseline(self) -> dict[str, Any]:
        return {}

    def fallback(self) -> tuple[Action, str]:
        return self.parse(self.baseline()), "Your seat's script played that step for you."

    def forfeit(self, illegal: Action | None) -> tuple[Action, str]:
        """The rules have no penalty for a partner's illegal action: they refuse it."""
        return super().forfeit(None)


class DepotBriefing(_PartnerBriefing):
    action_model = DepotAction
    observation: DepotObservation

    def game_rules(self) -> str:
        seen = self.observation
        return (
            "You are the depot of a supply network in a shortage. You accept or refuse the orchestrator's"
            " replenishments and procurements; a proposal that you leave out is declined. Earn the highest"
            " total utility: the book price of each unit that you ship, less your costs of shipping,"
            " procurement, holding and waste.\n\n"
            f"{network_rules(seen)}\n\n# What you see\n{board.legend(seen)}"
        )

    def situation(self) -> str:
        seen, share = self.observation, self.observation.reserve_share
        guard = f"You guard {share:.0%} of your starting stock for orders that expire now."
        return lines(
            self._heading(),
            guard if share else "You guard no reserve.",
            board.depot(seen, seen.depot),
            board.warehouses(seen, {}),
            board.under_way(seen),
            board.negotiations(seen),
            self._proposals(),
            f"Your {' and '.join(self.idle())}?",
        )

    def forced_action(self) -> Action | None:
        """What scripts tell everyone is no reason to ask a model."""
        fresh = fresh_messages(self.observation)
        spoken_to = any(len(said.to) == 1 or not said.act or said.act.kind == "question" for said in fresh)
        has_a_say = self.observation.proposals or spoken_to or action_schemas(self.observation)
        return None if has_a_say else self.parse(self.idle())

    def example(self) -> dict[str, Any]:
        return self.idle() | self._greeting()

    def idle(self) -> dict[str, Any]:
        return {"replies": []} | self._silence()


class WarehouseBriefing(_PartnerBriefing):
    action_model = WarehouseAction
    observation: WarehouseObservation

    @property
    def _publishes(self) -> bool:
        return self.observation.phase == "publish"

    def game_rules(self) -> str:
        seen = self.observation
        pools = ""
        if "pools" in self.switches():
            pools = " For pooled units, the terms' price counts instead, with carriage and upkeep."
        return (
            f"You are {name(seen.agent)}, a warehouse of a supply network in a shortage. Earn the highest"
            " total utility: the value of the orders that you serve, less your own delivery, late, stockout,"
            " holding and waste costs, plus the compensation that you are paid, less the book price of each"
            f" unit that you are sent.{pools}\n\n{network_rules(seen)}\n\n"
            f"# What you see\n{board.legend(seen)} Your personality, needs and"
            " orders are true, and only you see them."
        )

    def answer_form(self) -> str:
        steps = "You act twice a round."
        if "turns" in self.switches():
            steps = (
                "You publish once a round, and respond in each turn. Only the last turn's serve_first and"
                " leave_coalition count, and any turn may be the last."
            )
        return lines(
            f"{steps} When you publish, it has these fields, with reports by SKU; what you leave out is 0:",
            self.fields_in_words(RESPONSE),
            "When you respond, it has these; a proposal that you leave out is declined, and orders that you"
            " leave out are served after the others, the most pressing first:",
            self.fields_in_words([*PUBLICATION, "coalition_notes"]),
            self.last_rules(),
        )

    def situation(self) -> str:
        seen = self.observation
        needs = (
            f"{name(sku)} {need.waiting} {need.expiring} {need.forecast} {need.safety_stock}"
            for sku, need in seen.needs.items()
        )
        orders = (
            f"{o.order_id} {name(o.sku)} {o.units} {number(o.value, 1)} {o.due} {o.expiry}"
            for o in seen.orders
        )
        manner = seen.talks.insight.manner if seen.talks and seen.talks.insight else {}
        traits = ", ".join(f"{trait} {number(size)}" for trait, size in (seen.traits | manner).items())
        goodwill = ", ".join(f"{name(site)} {number(level)}" for site, level in seen.goodwill.items())
        return lines(
            self._heading(),
            "Nobody has published yet, so all reports read 0." if self._publishes else "",
            board.warehouses(seen, {seen.agent: " (you)"}),
            board.under_way(seen),
            f"Your personality is {name(seen.personality)} ({traits}).",
            f"Your trust: {number(seen.trust)}." + (goodwill and f" Your goodwill: {goodwill}."),
            listed("Your needs (sku waiting expiring forecast safety_stock)", needs, "\n"),
            listed("Your orders (id sku units value due expiry)", orders, "\n"),
            board.negotiations(seen),
            "" if self._publishes else self._proposals(),
            f"{'Publish' if self._publishes else 'Respond with'} your {', '.join(self.idle())}.",
        )

    def choices(self) -> dict[str, list[Any]]:
        rules = self.observation.rules
        return super().choices() | ({"sku": [*rules.skus, DRIVERS]} if rules.loans_on else {})

    def example(self) -> dict[str, Any]:
        """Of a publication, with which an episode starts."""
        sku, report = next(iter(self.observation.rules.skus)), {"waiting": 2, "expiring": 1, "expected": 3}
        return {"reports": {sku: report}, "requests": [{"sku": sku, "units": 1}]} | self._greeting()

    def _faults(self, action: WarehouseAction) -> Iterator[str]:
        yield from super()._faults(action)
        seen = self.observation
        site = seen.warehouses[seen.agent]
        givable = {sku: shelf.units for sku, shelf in site.stock.items()}
        givable[DRIVERS] = site.free_drivers - site.borrowed_drivers
        for sku in action.reports or {}:
            if sku not in site.stock:
                yield f"reports: {unknown('SKU', sku, site.stock)}"
        for field in ("offers", "requests"):
            skus = [signal.sku for signal in getattr(action, field) or []]
            for place, sku in enumerate(skus):
                if sku not in givable:
                    yield f"{field}[{place}].sku: {unknown('SKU', sku, givable)}"
                elif sku in skus[:place]:
                    yield f"{field}[{place}].sku: {sku} is given twice"
        for place, offer in enumerate(action.offers or []):
            if offer.units > givable.get(offer.sku, offer.units):
                yield f"offers[{place}].units: an offer is binding, and you have only {givable[offer.sku]}"
        for place, order_id in enumerate(action.serve_first or []):
            if not 0 <= order_id < len(seen.orders):
                yield f"serve_first[{place}]: there is no such order among your {len(seen.orders)} open ones"

    def idle(self) -> dict[str, Any]:
        no_motion: dict[str, Any] = {"coalition_notes": []} if "pools" in self.switches() else {}
        return (PUBLICATION | no_motion if self._publishes else RESPONSE) | self._silence()


def _faults_of_talk(view: PublicView, action: WarehouseAction | DepotAction) -> Iterator[str]:
    """What the engine would find wrong with its messages and its motion."""
    if view.talks is None:
        return
    names = Names(view.warehouses, view.rules.skus)
    sites, seat = len(names.warehouses), names.seats.index(view.agent)
    sizes = defaultdict(lambda: 1, warehouses=sites, holders=sites + 1)  # only the rules count
    world = TalkWorld.allocate(sizes)
    fill(world.talk_rules, dict(view.talks.rules))
    world.rules["warehouses"], world.rules["longest_coalition"] = sites, view.rules.longest_coalition
    world.clock["phase"] = Phase[view.phase.upper()]
    for message in check_messages(names, world, seat, action.messages or []).illegal:
        yield f"the message to {brief(message['to'])} is illegal: {message['explanation']}"
    try:
        list(talk_changes(names, world, Transcript(), seat, action))
    except ActionError as error:
        yield str(error).removeprefix("malformed action: ")
