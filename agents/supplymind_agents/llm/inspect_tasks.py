"""Every task and suite for Inspect, as in `inspect eval supplymind/hidden_motives --model ...`."""

from typing import Any

import anyio.to_thread
import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
    ModelOutput,
    ResponseSchema,
    get_model,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import JSONSchema

from supplymind.harness.core import registry
from supplymind.harness.core.fresh import secret_for
from supplymind.harness.core.pools import FRESH, check_pool, check_seed
from supplymind.harness.core.tasks import load_tasks
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError, check_count
from supplymind_agents.llm.briefings.words import as_json
from supplymind_agents.llm.client import ModelUnavailableError
from supplymind_agents.llm.conversation import Message, Reply
from supplymind_agents.llm.player import PROMPT_VERSION, Decision, Player
from supplymind_agents.llm.settings import DEFAULT_HISTORY, DEFAULT_RETRIES, Play, check_play

MOST_EPISODES = 100_000
_ROLES: dict[str, Any] = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}


@solver
def play_episode(play: dict[str, Any], assisted: bool, json_schema: bool) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        episode, player = await anyio.to_thread.run_sync(_episode, state), Player(Play(**play), assisted)
        actions: list[Any] = []
        try:
            while not episode.done:
                decision = player.decide(episode.observation)
                while decision.action is None:
                    await _ask(state, decision, json_schema)
                episode.step(decision.action)
                actions.append(decision.action.model_dump(mode="json"))
        finally:  # also at one of Inspect's limits, after which the sample is still scored
            state.store.set("actions", actions)
            state.store.set("counts", player.usage())
        return state

    return solve


async def _ask(state: TaskState, decision: Decision, json_schema: bool) -> None:
    schema = ResponseSchema(name="action", json_schema=JSONSchema.model_validate(decision.briefing.schema()))
    sent = [_as_inspects(message) for message in decision.messages]
    output = await get_model().generate(
        sent, config=GenerateConfig(response_schema=schema if json_schema else None)
    )
    if output.stop_reason == "model_length":
        if decision.shorten():
            return
        raise UsageError(f"the prompt is too long for {output.model}")
    if _is_outage(output):
        raise ModelUnavailableError(f"{output.model} gave no reply: {output.error or output.stop_reason}")
    state.messages = [*(state.messages if state.output.choices else sent[:1]), sent[-1], output.message]
    state.output = output
    calls = output.message.tool_calls
    text = output.completion or (as_json(calls[-1].arguments) if calls else "")
    decision.take(Reply(text, cut_off=output.stop_reason == "max_tokens"))


def _is_outage(output: ModelOutput) -> bool:
    """Inspect knows no name for a reply that the provider broke off."""
    is_blank = output.stop_reason == "unknown" and not output.completion.strip()
    return is_blank or (bool(output.error) and output.stop_reason != "content_filter")


def _as_inspects(message: Message) -> ChatMessage:
    return _ROLES[message["role"]](content=message["content"])


@scorer(metrics={"normalized": [mean(), stderr()], "*": [mean()]})
def grade() -> Scorer:
    """Plays the stored actions again. Where a limit ended them early, the rest is played by `noop`."""

    def graded(state: TaskState) -> Score:
        episode = _episode(state)
        actions: list[Any] = state.store.get("actions", [])
        for action in actions:
            episode.step(action)
        is_unfinished, result = not episode.done, episode.play("noop").grade()
        figures = {"normalized": result.normalized, "score": result.score, "unfinished": int(is_unfinished)}
        return Score(value=figures | state.store.get("counts", {}), metadata=result.model_dump())

    async def score(state: TaskState, target: Target) -> Score:
        return await anyio.to_thread.run_sync(graded, state)  # a reference may take seconds

    return score


def _episode(state: TaskState) -> Episode:
    about = state.metadata
    return Episode(about["task"], about["seed"], pool=about["pool"], key=about.get("secret"))


def _register(name: str) -> None:
    def make(
        episodes: int = 100,
        pool: str = "test",
        seed: int = 0,
        fallback: bool = True,
        retries: int = DEFAULT_RETRIES,
        history: int = DEFAULT_HISTORY,
        terse: bool = False,
        json_schema: bool = True,
        assisted: bool = False,
    ) -> inspect_ai.Task:
        play = check_play(fallback=fallback, retries=retries, history=history, terse=terse)
        first, count = check_seed(seed), check_count("episodes", episodes, MOST_EPISODES)
        cases = {"pool": pool, "secret": secret_for()} if pool == FRESH else {"pool": check_pool(pool)}
        samples = [  # seed by seed, so that --limit takes from every task of a suite
            Sample(
                f"Play {each.name}.", id=f"{each.name}/{n}", metadata={"task": each.name, "seed": n, **cases}
            )
            for n in range(first, first + count)
            for each in load_tasks(name)
        ]
        return inspect_ai.Task(
            samples,
            solver=play_episode(play.model_dump(), assisted, json_schema),
            scorer=grade(),
            display_name=name + " (assisted)" * assisted,
            tags=["assisted"] if assisted else None,
            version=PROMPT_VERSION,
        )

    make.__module__ = registry.DISTRIBUTION  # Inspect names a task after the package that defines it
    inspect_ai.task(name=name)(make)


for _environment in registry.environments():
    for _name in (*_environment.tasks, *_environment.suites):
        _register(_name)
