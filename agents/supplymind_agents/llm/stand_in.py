"""Plays in a model's place and counts what the model would be sent, for `eval --estimate`."""

from supplymind.harness.core.models import Action, View
from supplymind_agents.llm.conversation import Reply, assistant, usual_tokens
from supplymind_agents.llm.player import Player

USUAL_NOTES = "The second site asks about 1.2 times the book price, and seems to overstate its needs. " * 5


class StandIn(Player):
    def __call__(self, observation: View) -> Action:
        decision = self.decide(observation)
        briefing = decision.briefing
        while decision.action is None:
            notes = USUAL_NOTES if briefing.takes_notes else None
            answer = briefing.as_text(briefing.parse(briefing.usual_answer()), notes)
            self.counts["requests"] += 1
            self.counts["prompt_tokens"] += usual_tokens(decision.messages)
            self.counts["completion_tokens"] += usual_tokens([assistant(answer)])
            decision.take(Reply(answer))
        return decision.action
