"""A model's side of an episode, whoever carries its messages: what it is sent, and what its replies do."""

from collections import Counter
from dataclasses import dataclass, field

from supplymind.harness.core.models import Action, View
from supplymind_agents.llm.assistance import Assistant
from supplymind_agents.llm.briefings import Briefing, briefing_for
from supplymind_agents.llm.conversation import Conversation, Message, Reply, assistant, user
from supplymind_agents.llm.settings import Play

LONGEST_ECHO = 1500  # characters of a faulty reply that the model is shown again
PROMPT_VERSION = 2  # raised when the wording changes, so that a stored run is not finished under another


@dataclass
class Seat:
    conversation: Conversation
    helper: Assistant | None
    moment: tuple[int, ...] = ()
    news: str = ""  # what was played in the model's place at the last step


@dataclass
class Decision:
    """One step. Until it has an `action`, send `messages` to the model and give its reply to `take`."""

    player: "Player"
    briefing: Briefing
    seat: Seat
    question: str = ""
    action: Action | None = None
    proposal: Action | None = None  # the assistant's
    remarks: dict[str, str] = field(default_factory=dict)
    _corrections: list[Message] = field(default_factory=list)
    _faults: int = 0

    @property
    def messages(self) -> list[Message]:
        return [*self.seat.conversation.messages(self.question), *self._corrections]

    def shorten(self) -> bool:
        """Forgets the oldest turn, if the prompt can do without one."""
        if self.seat.conversation.steps:
            self.seat.conversation.steps.popleft()
        elif len(self._corrections) > 2:
            del self._corrections[:2]
        else:
            return False
        return True

    def take(self, reply: Reply) -> None:
        text = reply.text.strip() or "(nothing)"  # some servers refuse an empty message
        text = text if len(text) <= LONGEST_ECHO else f"[...] {text[-LONGEST_ECHO:]}"
        action, fault = self.briefing.judge(reply)
        if action is not None and fault is None:
            self.remarks["reply"] = text
            self.player.counts["followed"] += action == self.proposal
            self._settle(action, self.briefing.as_text(action), "")
            return
        self._faults += 1
        self.remarks[f"refused reply {self._faults}"] = f"{text}\n\nError: {fault}"
        if self._faults <= self.player.play.retries:
            self.player.counts["retries"] += 1
            self._corrections += [assistant(text), user(f"Error: {fault}. Nothing was played. Act again.")]
            return
        falls_back = self.player.play.fallback
        action, outcome = self.briefing.fallback() if falls_back else self.briefing.forfeit(action)
        self.player.counts["fallbacks" if falls_back else "forfeits"] += 1
        self.remarks["fallback" if falls_back else "forfeit"] = f"no legal reply: {fault}"
        self._settle(action, text, f"Your last reply was refused: {fault}. {outcome}\n\n")

    def _settle(self, action: Action, answer: str, news: str) -> None:
        self.action, self.seat.news = action, news
        self.seat.conversation.remember(self.briefing.recap() or self.question, answer)
        self.player.counts["decisions"] += 1


class Player:
    def __init__(self, play: Play, assisted: bool = False) -> None:
        self.play, self.assisted = play, assisted
        self.counts: Counter[str] = Counter()
        self._seats: dict[tuple[str, ...], Seat] = {}

    def decide(self, observation: View) -> Decision:
        briefing = briefing_for(observation, self.play.terse)
        seat = self._seat(briefing)
        decision = Decision(self, briefing, seat, action=briefing.forced_action())
        if decision.action is None:
            decision.question = seat.news + briefing.situation()
            if seat.helper:
                decision.proposal, advice = seat.helper.advise(briefing)
                decision.question += f"\n\n{advice}"
        return decision

    def usage(self) -> dict[str, float]:
        names = ["decisions", "retries", "fallbacks"] + ["forfeits"] * (not self.play.fallback)
        usage: dict[str, float] = {name: self.counts[name] for name in names}
        if self.assisted:
            usage |= {"assisted": self.counts["decisions"], "followed": self.counts["followed"]}
        return usage

    def _seat(self, briefing: Briefing) -> Seat:
        seat = self._seats.get(briefing.seat)
        if seat is None or (briefing.moment and briefing.moment <= seat.moment):  # a new episode
            helper = Assistant(briefing.observation) if self.assisted else None
            more_rules = f"\n\n{helper.rules()}" if helper and not briefing.terse else ""
            conversation = briefing.conversation(self.play.history, more_rules)
            seat = self._seats[briefing.seat] = Seat(conversation, helper)
        seat.moment = briefing.moment
        return seat
