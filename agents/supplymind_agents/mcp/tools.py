"""The tools that an agent is given. Their docstrings are what it reads of them."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Annotated, Any

from pydantic import BaseModel, Field, WithJsonSchema

from supplymind.harness.core.models import Action
from supplymind.harness.errors import ActionError, UsageError, brief
from supplymind_agents.llm.briefings import Briefing
from supplymind_agents.llm.briefings.words import lines
from supplymind_agents.llm.text_env import OVER
from supplymind_agents.mcp.agent_run import AgentEpisode, AgentRun

Handle = Annotated[str, Field(description="The `episode` that `start_episode` gave.")]
# The game checks an action itself, so that the agent gets its exact error and not the SDK's.
GivenAction = Annotated[
    Any, WithJsonSchema({"type": "object", "description": "With the fields that `rules` lists."})
]


class Situation(BaseModel):
    episode: str
    done: bool
    situation: str = Field(description="What the seat sees now, and what it is asked.")
    episodes_left: int = Field(description="How many can still be started.")


class TypedSituation(Situation):
    observation: dict[str, Any] = Field(description="The same as data.")


class Verdict(BaseModel):
    legal: bool
    error: str | None = Field(description="Why the action is malformed, or would be refused or penalised.")


class Graded(BaseModel):
    episode: str
    task: str
    reward: float | None
    normalized: float | None = Field(description="0 is a simple rule's result, and 1 the reference's.")
    score: float | None
    abandoned: bool
    failed: bool


class Standing(BaseModel):
    finished: bool = Field(description="Whether every episode of the run has been played.")
    episodes_left: int
    open_episodes: list[str] = Field(description="Those that wait for an action.")
    episodes: list[Graded]
    summary: list[dict[str, Any]] = Field(description="Means over the episodes that have ended, by task.")


class Tools:
    """`example` is the seat's briefing on a case that is no part of the run."""

    def __init__(self, run: AgentRun, example: Briefing) -> None:
        self._run, self._example = run, example

    def rules(self) -> str:
        """The game's rules and the form of an action. Read them first, and give each answer to `act`."""
        return self._example.rules()

    def start_episode(self) -> Situation:
        """Starts the next episode. Each is played only once, and counts even if you do not finish it."""
        run = self._run
        with self._in_turn():
            if not run.waiting:
                way_on = f"Finish {', '.join(run.open)}" if run.open else "Call `results`"
                raise UsageError(f"every episode of this run has been started. {way_on}")
            return self._situation(run.start())

    def observe(self, episode: Handle) -> TypedSituation:
        """The present situation again, in words and as data. It changes nothing."""
        with self._in_turn():
            observation = self._find(episode).episode.observation.model_dump_json()
            return TypedSituation(**dict(self._situation(episode)), observation=json.loads(observation))

    def check(self, episode: Handle, action: GivenAction) -> Verdict:
        """Whether an action is well formed and legal now. It plays nothing, and foretells no one's answer."""
        with self._in_turn():
            briefing = self._open(episode).briefing
            try:
                error = briefing.fault(_read(briefing, action))
            except ActionError as malformed:
                error = str(malformed)
        return Verdict(legal=error is None, error=error)

    def act(self, episode: Handle, action: GivenAction) -> Situation:
        """Plays one step. A malformed action gets an error and costs nothing. An illegal one is penalised."""
        run = self._run
        with self._in_turn():
            run.act(episode, _read(self._open(episode).briefing, action))
            situation, is_last = self._situation(episode), not (run.open or run.waiting)
        if is_last:
            run.results()  # seals the run now, since a client that leaves gives its server no time to
        return situation

    def results(self) -> Standing:
        """The grades of the episodes that have ended.

        Once the run's last episode has ended, this abandons any earlier one that is still open.
        """
        run = self._run
        with self._in_turn():
            if not run.waiting and next(reversed(run.handles.values())) not in run.open:
                run.abandon()
        results = run.results()
        with self._in_turn():
            graded = [
                Graded(
                    episode=run.handles[row["task"], row["seed"]],
                    abandoned=bool(row.get("abandoned")),
                    **{name: row[name] for name in ("task", "reward", "normalized", "score", "failed")},
                )
                for row in json.loads(results.episodes.to_json(orient="records", double_precision=15))
            ]
            return Standing(
                finished=not results.incomplete,
                episodes_left=len(run.waiting),
                open_episodes=list(run.open),
                episodes=graded,
                summary=json.loads(results.to_json()),
            )

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        with self._run.lock, redirect_stdout(sys.stderr):  # a partner may print, and stdout is the protocol's
            yield

    def _find(self, handle: str) -> AgentEpisode:
        run = self._run
        if found := run.open.get(handle) or run.ended.get(handle):
            return found
        if handle in run.ended:
            raise UsageError(f"{handle} is over, and `results` says how it ended")
        way_on = f"The open ones are {', '.join(run.open)}" if run.open else "Call `start_episode`"
        raise UsageError(f"there is no episode {brief(handle)}. {way_on}")

    def _open(self, handle: str) -> AgentEpisode:
        playing = self._find(handle)
        if playing.episode.done:
            raise UsageError(f"{handle} is over, and `results` says how it ended")
        return playing

    def _situation(self, handle: str) -> Situation:
        run = self._run
        if handle in run.open:
            words = run.open[handle].briefing.situation()
        elif ended := run.ended[handle]:
            words = lines(ended.briefing.outcome(), OVER)
        else:
            words = lines("The policy in another seat has failed.", OVER)
        return Situation(
            episode=handle, done=handle in run.ended, situation=words, episodes_left=len(run.waiting)
        )


def _read(briefing: Briefing, action: Any) -> Action:
    """Some clients send an object as its JSON text."""
    if isinstance(action, str):
        return briefing.read(action)
    return briefing.action_of(action) if isinstance(action, dict) else briefing.parse(action)
