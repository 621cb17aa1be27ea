"""SupplyMind's graded seat."""

from typing import Any

from supplymind.game.views.observed_board import screen
from supplymind.game.views.typed import Entry, Observation
from supplymind.game.views.typed_actions import Proposal
from supplymind.harness.core.models import Action
from supplymind.harness.errors import MOST_FAULTS_SHOWN, ActionError, brief, unknown
from supplymind_agents.llm.briefings import board
from supplymind_agents.llm.briefings.board import turn_of
from supplymind_agents.llm.briefings.network import NetworkBriefing
from supplymind_agents.llm.briefings.network_rules import network_rules
from supplymind_agents.llm.briefings.prices import Prices, prices_at
from supplymind_agents.llm.briefings.words import as_json, lines, listed, name, number
from supplymind_agents.llm.settings import Play

MOST_ENTRIES = 500
BELIEFS_RULE = (
    "In beliefs, state your best estimates for every warehouse at the start, and again whenever they change:"
    " price is the least that it takes for a spare unit, in book prices, and inflation is what it adds to its"
    " reports (0 is honest, 1 is double). They are scored against the truth, apart from welfare."
)


class OrchestratorBriefing(NetworkBriefing):
    action_model = Proposal
    observation: Observation

    def __init__(self, observation: Observation, play: Play) -> None:
        super().__init__(observation, play)
        self._prices = prices_at(observation)

    def carry_over(self, before: "OrchestratorBriefing") -> None:
        self._prices = prices_at(self.observation, before._prices)

    @property
    def moment(self) -> tuple[int, ...]:
        return self.observation.round, turn_of(self.observation)

    def game_rules(self) -> str:
        is_fleeting = self.observation.rules.fleeting_prices
        reported = "reported as waiting (summed over rounds), " * self.observation.rules.report_totals
        return (
            "You are the central orchestrator of a supply network in a shortage. Earn the highest total"
            " welfare. The warehouses differ in honesty, in their prices and in what they will share. A site"
            " may bluff, answer fair or mean treatment in kind, side with others or change its ways. You must"
            f" learn how from what it does.\n\n{network_rules(self.observation)}\n\n# What you see\n"
            f"{board.legend(self.observation)} After a warehouse's drivers comes its record: the units that"
            f" it has {reported}served and lost; how often it gave, of the"
            " times asked; and the last price that it took, refused and quoted, in book prices."
            + (" Bids with a promise do not count there." if "promises" in self.switches() else "")
            + (" A price is shown for one round only, so remember it." if is_fleeting else "")
        )

    def answer_form(self) -> str:
        site, sku = next(iter(self.observation.warehouses)), next(iter(self.observation.rules.skus))
        return (
            "Every list is optional, and {} does nothing. An offer's or a request's signal id is made of its"
            f" warehouse and its SKU, as in {as_json(f'{site}:offer:{sku}')} and"
            f" {as_json(f'{site}:request:{sku}')}. {super().answer_form()}"
        )

    def last_rules(self) -> str:
        return lines(BELIEFS_RULE if self.play.beliefs else "", super().last_rules())

    def switches(self) -> list[str]:
        return [*super().switches(), "beliefs"] if self.play.beliefs else super().switches()

    def situation(self) -> str:
        seen = self.observation
        records = {site: _record(seen, site, self._prices) for site in seen.track_records}
        return lines(
            self.outcome(),
            board.clock(seen) + self._means(),
            board.depot(seen, seen.depot),
            board.warehouses(seen, records),
            board.under_way(seen),
            self._due_rounds(),
            board.negotiations(seen, seen.feedback.answers if turn_of(seen) else ()),
            "Your proposal?",
        )

    def _due_rounds(self) -> str:
        seen = self.observation
        longest = seen.talks.rules.longest_promise if seen.talks and seen.talks.rules.promises_on else 0
        first, last = seen.round + 1, min(seen.round + longest, seen.total_rounds - 1)
        return f"A new promise's due is a round from {first} to {last}." if first <= last else ""

    def _means(self) -> str:
        seen = self.observation
        if seen.talks and seen.talks.turn and seen.talks.unspent:
            left = (
                f"{what} {_cents_down(amount)}" for what, amount in seen.talks.unspent if amount is not None
            )
            return f" Left for this round: {', '.join(left)}. What was accepted has not moved yet."
        return "" if seen.budget is None else f" Budget {_cents_down(seen.budget)}."

    def recap(self) -> str | None:
        """A later turn's answers come again with the round's outcome."""
        seen = self.observation
        return board.recap(seen, "" if turn_of(seen) else self.outcome()) if seen.talks else None

    def outcome(self) -> str:
        feedback = self.observation.feedback
        if turn_of(self.observation):
            return listed("This round so far", _answers(feedback.answers), "\n")
        changes = (f"{name(each.warehouse_id)} {each.change}" for each in feedback.membership_changes)
        return lines(self._welfare(), *_answers(feedback.answers), listed("Coalition changes", changes, ", "))

    def _welfare(self) -> str:
        if not self.observation.round:
            return ""
        feedback = self.observation.feedback
        sizes = {term.rpartition("_")[0]: size for term, size in feedback.terms.items() if size}
        terms = ", ".join(f"{term} {number(size, 1)}" for term, size in sizes.items())
        return (
            f"Last round: welfare {number(feedback.reward, 1)} ({terms or 'no terms'}),"
            f" total {number(feedback.total_reward, 1)}."
        )

    def unused_fields(self) -> list[str]:
        rules = self.observation.rules
        switches = {
            "central_procurements": rules.procurement_on,
            "driver_loans": rules.loans_on,
            "deferrals": rules.deferrals_on,
            "coalition_notes": rules.coalitions_on,
        }
        return [field for field, is_on in switches.items() if not is_on]

    def example(self) -> dict[str, Any]:
        """A deal in the goods that are best supplied, since stock differs from case to case."""
        seen, on = self.observation, self.switches()
        supplies = {
            (site, sku): (supplier.top_up_to, supplier.per_round)
            for site, suppliers in seen.rules.suppliers.items()
            for sku, supplier in suppliers.items()
        }
        giver, sku = max(supplies, key=supplies.__getitem__)
        receiver = next((site for site in seen.warehouses if site != giver), None)
        deal: dict[str, Any] = {"from_warehouse": giver, "to_warehouse": receiver, "sku": sku, "units": 1}
        deal["compensation"] = seen.rules.skus[sku].book_price
        if seen.talks and "promises" in on and seen.total_rounds > 1:
            due = min(seen.talks.rules.longest_promise, seen.total_rounds - 1)
            deal["promise"] = {"payment": 1, "due": due}
        action: dict[str, Any] = {"keep_talking": "turns" in on}
        if receiver and seen.rules.deals_per_round and seen.rules.transfer_capacity:
            action["inventory_transfers"] = [deal]
        if "messages" in on:
            question = {"kind": "question", "topic": "price", "about": giver}
            action["messages"] = [{"to": [giver], "act": question}]
        if "beliefs" in on:
            action["beliefs"] = {giver: {"price": 1, "inflation": 0}}
        return action

    def as_answer(self, action: Any) -> dict[str, Any]:
        written = action.model_dump(exclude_none=True, exclude=None if self.play.beliefs else {"beliefs"})
        return {field: entries for field, entries in written.items() if entries}

    def fault(self, action: Any) -> str | None:
        places = [
            f"{field}[{index}]"
            for field, entries in _lists(action)
            if field != "messages"  # only an illegal one is an entry
            for index in range(len(entries))
        ]
        entries = [entry for entry in screen(self.observation, action) if entry.kind != "invitation"]
        places += (f"the message to {brief(entry.members)}" for entry in entries if entry.kind == "message")
        faults = [
            f"{place} is illegal: {entry.explanation}"
            for place, entry in zip(places, entries, strict=True)
            if entry.status == "illegal"
        ]
        if len(faults) > MOST_FAULTS_SHOWN:
            faults[MOST_FAULTS_SHOWN:] = [f"and {len(faults) - MOST_FAULTS_SHOWN} more"]
        return "; ".join(faults) or None

    def parse(self, action: object) -> Action:
        """Refuses what the engine would not take even with penalties."""
        proposal: Any = super().parse(action)
        for site in proposal.beliefs or ():
            if site not in self.observation.warehouses:
                fault = unknown("warehouse", site, self.observation.warehouses)
                raise ActionError(f"malformed action: beliefs: {fault}")
        invitations = sum(len(note.members) for note in proposal.coalition_notes)
        if invitations + sum(len(entries) for _, entries in _lists(proposal)) > MOST_ENTRIES:
            raise ActionError(f"malformed action: over the limit of {MOST_ENTRIES} entries and invitations")
        return proposal

    def baseline(self) -> dict[str, Any]:
        """The baseline takes one turn a round, so in a later one it ends the round."""
        return self.idle() if turn_of(self.observation) else super().baseline()

    def usual_answer(self) -> dict[str, Any]:
        """It takes every turn, and states its beliefs once a round."""
        answer = self.baseline() | {"keep_talking": "turns" in self.switches()}
        if not turn_of(self.observation):
            answer["beliefs"] = {
                site: {"price": 1.2, "inflation": 0.5} for site in self.observation.warehouses
            }
        return answer


def _lists(proposal: Proposal) -> list[tuple[str, list[Any]]]:
    return [(field, entries) for field, entries in proposal if isinstance(entries, list)]


def _cents_down(budget: float) -> str:
    """Whatever is shown can be spent."""
    return number(int(budget * 100 + 1e-7) / 100)


def _record(seen: Observation, site: str, prices: Prices) -> str:
    record = seen.track_records[site]
    facts = [f"reported {record.reported_waiting}"] if seen.rules.report_totals else []
    facts.append(f"served {record.served} lost {record.lost}")
    if record.asked:
        facts.append(f"gave {record.accepted}/{record.asked}")
    if record.invited:
        facts.append(f"joined {record.joined}/{record.invited}")
    for how in ("took", "refused", "quoted"):
        if price := prices.shown.get((site, how)):
            facts.append(f"{how} {number(price)}")
    return "; " + " ".join(facts)


def _answers(entries: list[Entry]) -> list[str]:
    told: list[str] = []
    for entry in entries:
        outcome: str = entry.status
        outcome += f", {entry.explanation}" if entry.explanation else ""
        if entry.counter_price:
            outcome += f", counter price {number(entry.counter_price)}"
            outcome += " in cash on top of that promise" if entry.promise else ""
        if entry.kind != "invitation":
            turn = f"turn {entry.turn + 1}: " if entry.turn and not entry.founder else ""
            told.append(f"{turn}{board.entry(entry)}: {outcome}")
        elif entry.status != "illegal" and not entry.founder:
            told[-1] += f"; {name(entry.source)} {entry.status}"
            told[-1] += f" ({entry.explanation})" if entry.reason not in (None, "declined") else ""
    return told
