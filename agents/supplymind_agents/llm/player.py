"""A model's side of an episode, whoever carries its messages: what it is sent, and what its replies do."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from supplymind.harness.core.models import Action, View
from supplymind_agents.llm.assistance import PLANNER, Assistant
from supplymind_agents.llm.briefings import Briefing, briefing_for
from supplymind_agents.llm.briefings.base import LONGEST_NOTES
from supplymind_agents.llm.briefings.words import as_json, size
from supplymind_agents.llm.conversation import Message, Reply, assistant, user
from supplymind_agents.llm.failures import PromptTooLongError
from supplymind_agents.llm.meter import Meter
from supplymind_agents.llm.settings import Options, Play

LONGEST_ECHO = 1500  # characters of a faulty reply that the model is shown again
PROMPT_VERSION = 3  # raised when the wording changes, so that a stored run is not finished under another


class Seat:
    """What lasts from step to step of an episode."""

    def __init__(self, briefing: Briefing, assisted: bool) -> None:
        self.briefing = briefing  # the latest
        self.helper = Assistant(briefing.observation) if assisted else None
        more_rules = f"\n\n{self.helper.rules()}" if self.helper and not briefing.play.terse else ""
        self.conversation = briefing.conversation(more_rules)
        self.news = ""  # what was played in the model's place at the last step
        self.notes = ""  # the model's own


class Decision:
    """One step. Until it has an `action`, send `messages` to the model and give its reply to `take`."""

    question = ""
    proposal: Action | None = None  # the assistant's

    def __init__(self, seat: Seat, counts: Counter[str]) -> None:
        self.seat, self.briefing, self.play, self.counts = seat, seat.briefing, seat.briefing.play, counts
        self.remarks: dict[str, str] = {}
        self.sent: list[Message] = []  # the first request that was answered
        self._corrections: list[Message] = []
        self._faults = 0
        self.action = self.briefing.forced_action()
        if self.action is None:
            situation = self.briefing.situation()
            if seat.helper:
                self.proposal, advice = seat.helper.advise(self.briefing)
                situation += f"\n\n{advice}"
            notes = seat.notes and f"Your notes: {as_json(seat.notes)}\n\n"
            self.question = seat.news + notes + situation
            self._recap = self.briefing.recap() or seat.news + situation

    @property
    def messages(self) -> list[Message]:
        # Notes stand in the question and in each earlier answer, and must not crowd out the history.
        for_notes = size(self.seat.notes) * (self.play.history + 1)
        return [*self.seat.conversation.messages(self.question, for_notes), *self._corrections]

    @contextmanager
    def shortened_if_too_long(self, meter: Meter) -> Iterator[None]:
        """Forgets the oldest turn, for another try. The error stands if the prompt has none to spare."""
        try:
            yield
        except PromptTooLongError:
            if self.seat.conversation.steps:
                self.seat.conversation.steps.popleft()
            elif len(self._corrections) > 2:
                del self._corrections[:2]
            else:
                raise
            meter.note("shortened_prompts")

    def take(self, reply: Reply) -> None:
        self.sent = self.sent or self.messages
        text = reply.text.strip() or "(nothing)"  # some servers refuse an empty message
        text = text if len(text) <= LONGEST_ECHO else f"[...] {text[-LONGEST_ECHO:]}"
        action, fault = self.briefing.judge(reply)
        if action is not None and fault is None:
            self.remarks["reply"] = text
            if beliefs := action.model_dump(exclude_none=True).get("beliefs"):
                self.remarks["beliefs"] = as_json(beliefs).replace("}, ", "},\n ")
            if self.proposal is not None and _moves(action) == _moves(self.proposal):
                self.counts["followed"] += 1
            notes = self.briefing.notes and self.briefing.notes[:LONGEST_NOTES]
            self._settle(action, self.briefing.as_text(action, notes), "")
            return
        self._faults += 1
        self.remarks[f"refused reply {self._faults}"] = f"{text}\n\nError: {fault}"
        if self._faults <= self.play.retries:
            self.counts["retries"] += 1
            self._corrections += [assistant(text), user(f"Error: {fault}. Nothing was played. Act again.")]
            return
        falls_back = self.play.fallback
        action, outcome = self.briefing.fallback() if falls_back else self.briefing.forfeit(action)
        self.counts["fallbacks" if falls_back else "forfeits"] += 1
        self.remarks["fallback" if falls_back else "forfeit"] = f"no legal reply: {fault}"
        self._settle(action, text, f"Your last reply was refused: {fault}. {outcome}\n\n")

    def _settle(self, action: Action, answer: str, news: str) -> None:
        self.action, self.seat.news = action, news
        if self.briefing.notes is not None:
            self.seat.notes = self.briefing.notes[:LONGEST_NOTES]
            if self.seat.notes != self.briefing.notes:
                self.seat.news += f"Your notes were cut to {LONGEST_NOTES} characters.\n\n"
        if self.seat.notes:
            self.remarks["notes"] = self.seat.notes
        self.seat.conversation.remember(self._recap, answer)
        self.counts["decisions"] += 1
        if self.seat.helper:
            self.counts["assisted"] += 1


def _moves(action: Action) -> dict[str, Any]:
    return action.model_dump(exclude={"beliefs"})


class Player:
    """It tells a trace or a stored run of its last decision, as any policy that is a model does."""

    def __init__(self, play: Play, assisted: bool = False, model: str = "") -> None:
        self.play, self.assisted, self.model = play, assisted, model
        self.counts: Counter[str] = Counter(decisions=0, retries=0, fallbacks=0)
        if not play.fallback:
            self.counts.update(forfeits=0)
        if assisted:
            self.counts.update(assisted=0, followed=0)
        self.decision: Decision | None = None  # the latest
        self._usage_before: dict[str, float] = {}
        self._seats: dict[tuple[str, ...], Seat] = {}

    def __call__(self, observation: View) -> Action | None:
        decision = self.decide(observation)
        while decision.action is None:
            self.ask(decision)
        return decision.action

    def ask(self, decision: Decision) -> None:
        """Gives the decision one reply."""
        raise NotImplementedError

    def decide(self, observation: View) -> Decision:
        briefing = briefing_for(observation, self.play)
        seat = self._seats.get(briefing.seat)
        if seat and briefing.follows(seat.briefing):
            briefing.carry_over(seat.briefing)
            seat.briefing = briefing
        else:
            seat = self._seats[briefing.seat] = Seat(briefing, self.assisted)
        self.decision, self._usage_before = Decision(seat, self.counts), self.usage()
        return self.decision

    def usage(self) -> dict[str, float]:
        """Counts since this object was made. Tokens are the server's, and absent if it reports none."""
        return {**self.counts, **(self.play.cost(self.counts) if isinstance(self.play, Options) else {})}

    def remarks(self) -> dict[str, str]:
        """For a trace: the last step's replies, what was wrong with them, and whether the model played."""
        return dict(self.decision.remarks) if self.decision else {}

    def exchange(self) -> dict[str, Any]:
        """For a trace or a stored run: what the last step first sent, what came back, and what it used."""
        if not (self.decision and self.decision.sent):
            return {}
        used = {name: count - self._usage_before.get(name, 0) for name, count in self.usage().items()}
        usage = {name: count for name, count in used.items() if count}
        return {"sent": self.decision.sent, "remarks": self.remarks(), "usage": usage}

    def settings(self) -> dict[str, Any]:
        """What shapes the play. A stored run may go on under another key or at another address."""
        options = self.play.model_dump(exclude={"timeout", "network_retries"})
        helped = {"assisted_by": PLANNER} if self.assisted else {}
        return {"model": self.model, "prompt_version": PROMPT_VERSION, **helped, **options}
