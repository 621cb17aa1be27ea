"""What a SupplyMind trace holds, and how rounds in which several seats act are recorded and replayed."""

from collections.abc import Callable, Iterable
from typing import Any, cast

import numpy as np

from supplymind.game.case import Game
from supplymind.game.phases import EVERY_PHASE
from supplymind.game.rules.behaviours import has_behaviours
from supplymind.game.rules.codes import TERMS, Kind, Phase, Status
from supplymind.game.scenario import ORCHESTRATOR, Scenario
from supplymind.game.talks.messages import is_true
from supplymind.game.talks.promises import credit
from supplymind.game.talks.proposing import is_statement, is_vow
from supplymind.game.talks.state import PAGES, TalkWorld
from supplymind.game.views import kinds, observing, pools, secrets
from supplymind.game.views.messages import as_message, as_said, page_of
from supplymind.game.views.promises import debts, word
from supplymind.game.views.typed import Entry
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import ActionError, unknown
from supplymind.harness.traces.lines import Json
from supplymind.harness.traces.recorder import Recorder
from supplymind.harness.traces.who_played import seats_that_gave

_BOARD = {"budget", "depot", "warehouses", "offers", "requests", "shipments", "loans", "coalitions"}
# In an observation these speak of the round before; a trace has them with their own round.
_STALE = {"warehouses": {"__all__": {"stock": {"__all__": {"served", "lost"}}}}}
_LIST_OF = {Kind(code).name.lower(): place for place, code in enumerate(kinds.LISTS)}  # in a proposal
_LIST_OF["invitation"] = _LIST_OF["coalition"]


class NetworkRecorder(Recorder):
    game: Game

    @staticmethod
    def setting(game: Game) -> Json:
        network = game.network
        return {
            "sites": network.warehouses,
            "book_prices": {name: sku.book_price for name, sku in game.scenario.skus.items()},
            "driver_book_price": game.scenario.drivers.book_price,
            "roads": list(network.graph.edges),
        }

    @staticmethod
    def state(game: Game) -> Json:
        state = game.observe().model_dump(include=_BOARD, exclude=_STALE)
        if isinstance(world := game.world, TalkWorld):
            state["motions"] = pools.motions(game.network, world)
            state["judged"] = _judged(game, world, world.heard, world.heard_counts)
        return state

    @staticmethod
    def outcome(game: Game) -> Json:
        network, world = game.network, game.world
        ledger = game.mechanisms and game.mechanisms.last_round

        def on_shelves(field: str) -> Json:
            rows = zip(network.warehouses, world.shelves[field].tolist(), strict=False)  # not the depot's
            return {site: dict(zip(network.skus, row, strict=True)) for site, row in rows}

        return {
            "entries": observing.entries(network, world, game.wording),
            "membership_changes": observing.membership_changes(network, world),
            "served": on_shelves("served"),
            "lost": on_shelves("lost"),
            "terms": dict(zip(TERMS, world.terms.item(), strict=True)),
            **({"mechanisms": {"events": ledger.events, "moves": ledger.moves}} if ledger else {}),
            **({"payments": ledger.payments} if ledger and ledger.payments else {}),
            **({"talks": _talks(game, world)} if isinstance(world, TalkWorld) else {}),
        }

    @staticmethod
    def hidden_setting(game: Game) -> Json:
        world, sites = game.world, game.network.site_index.items()
        setting = {
            "personalities": _by_site(game, secrets.personality_of),
            "traits": {name: secrets.traits_of(world, site) for name, site in sites},
            "depot_reserve": float(world.hidden["depot_reserve"]),
        }
        if isinstance(world, TalkWorld):
            setting["manners"] = {name: secrets.manner_of(world, site) for name, site in sites}
        return setting

    @staticmethod
    def hidden_state(game: Game) -> Json:
        network, world = game.network, game.world
        state = {"needs": _by_site(game, secrets.needs_of), "orders": _by_site(game, secrets.open_orders)}
        if has_behaviours(world):
            state["stances"] = secrets.behaviour_states(network, world)
        if isinstance(world, TalkWorld):
            return state | {"judged": _judged(game, world, world.log, world.log_counts)}
        return state

    @staticmethod
    def hidden_outcome(game: Game) -> Json:
        network, world, sites = game.network, game.world, game.network.warehouses
        utilities = dict(zip(network.holders, world.utilities["last"].tolist(), strict=True))
        played = world.entries[: world.clock["entries"]][["kind", "status"]].tolist()
        # A mechanism may have changed it since, as the next round opened.
        trust = game.mechanisms.trust if game.mechanisms else world.minds["trust"].tolist()
        answers = world.appraisals if isinstance(world, TalkWorld) else world.answers
        return {
            "trust": dict(zip(sites, trust, strict=True)),
            "goodwill": _by_site(game, secrets.goodwill_of),
            "reservation_prices": [
                price if kind in (Kind.TRANSFER, Kind.LOAN) and status != Status.ILLEGAL else None
                for (kind, status), price in zip(played, answers["reservation"].tolist(), strict=False)
            ],
            "local_utilities": {ORCHESTRATOR: float(world.clock["welfare"]), **utilities},
            **({"talks": _hidden_talks(game, world)} if isinstance(world, TalkWorld) else {}),
        }

    @staticmethod
    def for_report(line: Json) -> Json:
        entries = [entry | {"words": kinds.describe(Entry(**entry))} for entry in line["public"]["entries"]]
        hidden = line["hidden"] | {"reservation_prices": true_reservation_prices(line)}
        return line | {"public": line["public"] | {"entries": entries}, "hidden": hidden}

    def moment(self) -> str:
        game = self.game
        if game.phase == Phase.PUBLISH:
            return "(publish)"
        return f"(turn {game.turn + 1})" if game.turn else ""

    def credit(self, label: str | None, policy: Any, partner: str | None = None, drawn: bool = False) -> None:
        # A PettingZoo env's trace is the orchestrator's, also where a policy sits there.
        super().credit(label, policy, None if partner == ORCHESTRATOR and not self.seat else partner, drawn)

    def step(self, action: Any) -> tuple[float, dict[str, Any]]:
        game = self.game
        if not game.scenario.has_talks:
            return super().step(action)
        game.check(ORCHESTRATOR, action)()
        self.before_phase()
        game.advance()
        self.after_phase()
        return (0.0, {}) if game.turn else game.payoff(ORCHESTRATOR)

    def before_phase(self, acted: Iterable[str] = ()) -> None:
        """Once the buffers hold the phase's actions. `acted` are the seats that no script played."""
        game = self.game
        if game.phase == Phase.PROPOSE:
            if game.turn == 0:
                self.open_round()
            return
        for agent in acted:
            if game.acts(agent):
                given = game.given.pop(agent, None)  # an array action gives every field
                action = game.partner_action(agent).model_dump(include=given, exclude_none=True)
                by_phase = self.pending.setdefault("partner_actions", {})
                by_phase.setdefault(observing.PHASES[game.phase], {})[agent] = action

    def after_phase(self) -> None:
        game, turn = self.game, len(self.pending.get("turns", ()))
        if game.round == self.rounds and game.turn == turn:
            return
        entries = observing.entries(game.network, game.world, game.wording)
        entries = [entry for entry in entries if entry.get("turn", 0) == turn and "founder" not in entry]
        # An array action lists its entries in an order of its own, and the order can matter.
        lists = [_LIST_OF.get(entry["kind"], len(_LIST_OF)) for entry in entries]
        if lists != sorted(lists):
            self.pending["entry_order"] = np.argsort(lists, kind="stable").argsort().tolist()
        action = kinds.proposal_of(entries) | _rest_of_action(game, self.rounds, turn)
        if beliefs := game.beliefs.get((self.rounds, turn)):
            action["beliefs"] = {site: belief.model_dump() for site, belief in beliefs.items()}
        if game.mechanisms and game.mechanisms.proposed:
            action["extras"] = game.mechanisms.proposed
        self._end_turn(action)

    def _end_turn(self, action: Json) -> None:
        """A round's line holds its last turn as if there had been no other, and the rest under `turns`."""
        game, pending = self.game, self.pending
        if game.round > self.rounds:
            self.close_round(action, float(game.world.clock["welfare"]))
            return
        turn: Json = {"action": action}
        if policy := pending.pop("policy", None):
            turn["policy"] = policy
        if replies := pending.get("partner_actions", {}).pop("respond", None):
            turn["partner_actions"] = {"respond": replies}
        if "entry_order" in pending:
            turn["entry_order"] = pending.pop("entry_order")
        pending.setdefault("turns", []).append(turn)

    @staticmethod
    def game_for_replay(task: Task, case: Case) -> Game:
        return Game(cast(Scenario, task.scenario), case.seed, EVERY_PHASE)

    def repeat_lead_up(self, recorded: Json) -> None:
        self._repeat_partners(recorded)

    def repeat(self, recorded: Json) -> None:
        game, turns = self.game, [*recorded.get("turns", ()), recorded]
        for number, turn in enumerate(turns, 1):
            self.pending["policy"] = turn.get("policy")
            self.about_to_act()
            self.before_phase()
            game.check(ORCHESTRATOR, turn["action"])()
            if order := turn.get("entry_order"):
                self._reorder(order)
            game.advance()
            self._repeat_partners(turn)
            if (game.turn == 0) != (number == len(turns)):
                raise ActionError(f"the round does not end after {len(turns)} turns")
            self._end_turn(turn["action"])

    def _repeat_partners(self, recorded: Json) -> None:
        game = self.game
        self.about_to_act()
        actions = recorded.get("partner_actions", {}).get(observing.PHASES[game.phase], {})
        for agent, action in actions.items():
            if agent not in game.network.holders:
                raise ActionError(unknown("partner", agent, game.network.holders))
            game.check(agent, action)()
        self.before_phase(actions)
        game.advance()

    def _reorder(self, order: list[int]) -> None:
        game = self.game
        first, end = int(game.world.clock["agreed"]), game.world.clock["entries"]
        entries = game.world.entries[first:end]
        invitations = {place for place, kind in enumerate(entries["kind"]) if kind == Kind.INVITATION}
        # Compiled code trusts that a coalition is followed by its invitations.
        if sorted(order) != list(range(len(entries))) or any(
            place in invitations and place != before + 1
            for before, place in zip([-2, *order], order, strict=False)
        ):
            raise ActionError("entry_order is not an order of the action's entries")
        entries[:] = entries[order]
        if isinstance(game.world, TalkWorld):
            game.world.deal_terms[first:end] = game.world.deal_terms[first:end][order]
        places = [*range(first), *(first + place for place in order)]
        game.wording = {places.index(place): words for place, words in game.wording.items()}
        self.pending["entry_order"] = order


def script_answered(line: Json, entry: Json) -> bool:
    turn = [*line.get("turns", ()), line][entry.get("turn", 0)]
    return entry["source"] not in seats_that_gave([turn], "replies")


def true_reservation_prices(line: Json) -> list[float | None]:
    """By entry. A trace has the script's price, which is the site's own only where the script answered."""
    prices = zip(line["public"]["entries"], line["hidden"]["reservation_prices"], strict=False)
    return [price if script_answered(line, entry) else None for entry, price in prices]


def _by_site(game: Game, read: Callable[..., Any]) -> Json:
    return {name: read(game.network, game.world, site) for name, site in game.network.site_index.items()}


def _said(game: Game, world: TalkWorld, round: int, message: Any) -> Json:
    return as_said(game.network, world, game.transcript, round, message.item())


def _judged(game: Game, world: TalkWorld, log: Any, counts: Any) -> list[Json]:
    """The last round's promises of an offer, which this round's offers keep or break."""
    then = game.round - 1
    return [_said(game, world, then, message) for message in page_of(log, counts, then) if is_vow(message)]


def _talks(game: Game, world: TalkWorld) -> Json:
    """Between turns, as a page shows it, it has the messages of the round so far."""
    return {
        "turns": game.turn or int(world.talks["turns_taken"]),
        "messages": game.heard(),
        "promises": debts(game.network, world),
        "word": word(game.network, world),
        "poolings": pools.poolings(game.network, world),
    }


def _hidden_talks(game: Game, world: TalkWorld) -> Json:
    then, sites, said = game.round - 1, game.network.site_index, []
    truths = world.truths[then % PAGES].tolist()
    for message, truth in zip(page_of(world.log, world.log_counts, then), truths, strict=False):
        verdict = {"truth": truth, "true": bool(is_true(message["topic"], message["amount"], truth))}
        verdict = verdict if is_statement(message) else dict.fromkeys(verdict)
        said.append(_said(game, world, then, message) | {"kept": None} | verdict)
    return {
        "messages": said,
        "credit": {name: float(credit(world, site)) for name, site in sites.items()},
        "pool_gains": dict(zip(sites, world.negotiations["last_pool_gain"].tolist(), strict=True)),
        "pooling_gains": world.pooling_gains[: world.talks["poolings"]].tolist(),
        "promise_worths": world.appraisals["worth"][: world.clock["entries"]].tolist(),
    }


def _rest_of_action(game: Game, round: int, turn: int) -> Json:
    """What the orchestrator's action in a turn that has just been played held besides its entries."""
    if not isinstance(world := game.world, TalkWorld):
        return {}
    seat = len(game.network.holders)
    if outbox := game.transcript.get((round, turn, Phase.PROPOSE, seat)):
        said = [message.model_dump() for message in outbox.given]
    else:
        heard = page_of(world.heard, world.heard_counts, round)
        own = heard[(heard["sender"] == seat) & (heard["turn"] == turn)]
        said = [as_message(game.network, row) for row in own.tolist()]
    return ({"messages": said} if said else {}) | ({"keep_talking": True} if game.turn else {})
