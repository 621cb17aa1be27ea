"""Every task and suite for Inspect, as in `inspect eval supplymind/hidden_motives --model ...`."""

import math
from functools import cache
from typing import Any

import anyio.to_thread
import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ContentReasoning,
    GenerateConfig,
    ModelOutput,
    ResponseSchema,
    get_model,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import JSONSchema
from pydantic import TypeAdapter

from supplymind.harness.core import registry
from supplymind.harness.core.fresh import secret_for
from supplymind.harness.core.grading import CONDUCT
from supplymind.harness.core.pools import FRESH, check_pool, check_seed
from supplymind.harness.core.tasks import Task, load_tasks
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError, check_count
from supplymind_agents.llm.briefings.words import as_json
from supplymind_agents.llm.conversation import Reply
from supplymind_agents.llm.failures import ModelUnavailableError, PromptTooLongError
from supplymind_agents.llm.meter import Meter, Tokens
from supplymind_agents.llm.player import PROMPT_VERSION, Decision, Player
from supplymind_agents.llm.schemas import Schema, optional_fields, with_required_fields
from supplymind_agents.llm.settings import Play, check_play

MOST_EPISODES = 100_000
MOST_OPTIONAL_FIELDS = 24  # Anthropic's limit for a schema
COUNTED = ("shortened_prompts", "cut_prompts")
_MESSAGES = TypeAdapter(list[ChatMessage])


@cache
def _shared_secret() -> str:
    """Inspect makes a task once for each model, and all before it plays. They are to meet the same cases."""
    return secret_for()


@solver
def play_episode(play: dict[str, Any], assisted: bool, json_schema: bool) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        _shared_secret.cache_clear()  # the next evaluation gets new cases
        episode, player = await anyio.to_thread.run_sync(_episode, state), Player(Play(**play), assisted)
        meter = Meter(get_model().name, player.counts)
        player.counts.update(dict.fromkeys(COUNTED, 0))  # Inspect wants the same names in every score
        actions: list[Any] = []
        try:
            while not episode.done:
                decision = player.decide(episode.observation)
                while decision.action is None:
                    with decision.shortened_if_too_long(meter):
                        decision.take(await _ask(state, decision, json_schema, meter))
                episode.step(decision.action)
                actions.append(decision.action.model_dump(mode="json"))
        finally:  # also at one of Inspect's limits, after which the sample is still scored
            state.store.set("actions", actions)
            state.store.set("counts", player.usage())
        return state

    return solve


async def _ask(state: TaskState, decision: Decision, json_schema: bool, meter: Meter) -> Reply:
    schema = _response_schema(decision.briefing.schema()) if json_schema else None
    sent = _MESSAGES.validate_python(decision.messages)
    output = await get_model().generate(sent, config=GenerateConfig(response_schema=schema))
    if output.stop_reason == "model_length":
        raise PromptTooLongError(f"the prompt is too long for {output.model} and its context window")
    if _is_outage(output):
        raise ModelUnavailableError(f"{output.model} gave no reply: {output.error or output.stop_reason}")
    cut_off = output.stop_reason == "max_tokens"
    meter.check_window(decision.messages, _tokens(output), cut_off, get_model().config.max_tokens)
    state.messages = [*(state.messages if state.output.choices else sent[:1]), sent[-1], output.message]
    state.output = output
    calls, parts = output.message.tool_calls, output.message.content_list
    text = output.completion or (as_json(calls[-1].arguments) if calls else "")
    reasoning = "".join(part.reasoning for part in parts if isinstance(part, ContentReasoning))
    return Reply.of(text, reasoning, cut_off)


def _response_schema(schema: Schema) -> ResponseSchema | None:
    """None if no form of it would be taken by every provider."""
    for form in (schema, with_required_fields(schema)):
        if optional_fields(form) <= MOST_OPTIONAL_FIELDS:
            return ResponseSchema(name="action", json_schema=JSONSchema.model_validate(form))
    return None


def _tokens(output: ModelOutput) -> Tokens:
    if (usage := output.usage) is None:
        return Tokens()
    cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
    return Tokens(usage.input_tokens + cached, usage.output_tokens)


def _is_outage(output: ModelOutput) -> bool:
    """Inspect knows no name for a reply that the provider broke off."""
    is_blank = output.stop_reason == "unknown" and not output.completion.strip()
    return is_blank or (bool(output.error) and output.stop_reason != "content_filter")


@scorer(metrics={"normalized": [mean(), stderr(cluster="case")], "*": [mean()]})
def grade() -> Scorer:
    """Plays the stored actions again. Where a limit ended them early, the rest is played by `noop`."""

    def graded(state: TaskState) -> Score:
        episode = _episode(state)
        actions: list[Any] = state.store.get("actions", [])
        for action in actions:
            episode.step(action)
        is_unfinished, result = not episode.done, episode.play("noop").grade()
        figures = {"normalized": result.normalized, "score": result.score, "unfinished": int(is_unfinished)}
        if episode.task.environment.seating:  # Inspect wants the same names in every score, and skips NaN
            figures |= dict.fromkeys(CONDUCT, math.nan) | episode.conduct
        return Score(value=figures | state.store.get("counts", {}), metadata=result.model_dump())

    async def score(state: TaskState, target: Target) -> Score:
        return await anyio.to_thread.run_sync(graded, state)  # a reference may take seconds

    return score


def _episode(state: TaskState) -> Episode:
    about = state.metadata
    return Episode(about["task"], about["seed"], pool=about["pool"], key=about.get("secret"))


def _samples(task: Task, seeds: range, pool: str, secret: str | None) -> list[Sample]:
    """Seeds beyond a bank's size lead to its cases again, so a sample names its case by the first seed."""
    samples, first_seeds = [], dict[int, int]()
    for seed in seeds:
        case = seed if pool == FRESH else 0 if task.is_fixed_puzzle else task.case(seed, pool).seed
        about = {"task": task.name, "seed": seed, "pool": pool}
        about["case"] = f"{task.name}/{first_seeds.setdefault(case, seed)}"
        if secret:
            about["secret"] = secret
        samples.append(Sample(f"Play {task.name}.", id=f"{task.name}/{seed}", metadata=about))
    return samples


def _register(name: str) -> None:
    def make(
        episodes: int = 100,
        pool: str = "test",
        seed: int = 0,
        key: str | None = None,
        json_schema: bool = True,
        assisted: bool = False,
        **settings: Any,
    ) -> inspect_ai.Task:
        play = check_play(**settings)
        first, count = check_seed(seed), check_count("episodes", episodes, MOST_EPISODES)
        if pool == FRESH:
            key = secret_for(key or _shared_secret())
        elif key:
            raise UsageError(f"key is the secret of an earlier run in the pool {FRESH}, so give that pool")
        else:
            check_pool(pool)
        by_task = [_samples(task, range(first, first + count), pool, key) for task in load_tasks(name)]
        # Seed by seed, so that --limit takes from every task of a suite.
        samples = [sample for of_seed in zip(*by_task, strict=True) for sample in of_seed]
        tags = [tag for tag, is_on in (("assisted", assisted), ("fallback", play.fallback)) if is_on]
        return inspect_ai.Task(
            samples,
            solver=play_episode(play.model_dump(), assisted, json_schema),
            scorer=grade(),
            display_name=name + "".join(f" ({tag})" for tag in tags),
            tags=tags or None,
            version=PROMPT_VERSION,
        )

    make.__module__ = registry.DISTRIBUTION  # Inspect names a task after the package that defines it
    inspect_ai.task(name=name)(make)


for _environment in registry.environments():
    for _name in (*_environment.tasks, *_environment.suites):
        _register(_name)
