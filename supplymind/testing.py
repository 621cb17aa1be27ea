"""Assertions about your own policy, for your own test suite. They need no test framework."""

import warnings
from itertools import zip_longest
from typing import Any

from pydantic_core import to_json

from supplymind.harness.core.lineups import Partners
from supplymind.harness.core.models import Action
from supplymind.harness.core.policies import PolicyLike, find_policy, policy_label
from supplymind.harness.core.statistics import Estimate
from supplymind.harness.core.tasks import TaskLike
from supplymind.harness.errors import (
    EvaluationWarning,
    FatalPolicyError,
    PartnerError,
    UsageError,
    check_count,
)
from supplymind.harness.evaluation.jobs import Job, Watched
from supplymind.harness.evaluation.plan import MOST_EPISODES, Plan
from supplymind.harness.workers import Processes

__all__ = ["assert_beats", "check_policy"]


def check_policy(
    policy: PolicyLike,
    task: TaskLike,
    episodes: int = 3,
    *,
    pool: str = "eval",
    seed: int = 0,
    deterministic: bool = True,
    partners: Partners | None = None,
    seat: str | None = None,
) -> None:
    """Asserts that the policy never raises, and that all its actions are well-formed and legal.

    If `deterministic`, it must also act alike when a case is played again, here and in a fresh process.
    It plays `seat` among the `partners`, as in an `Episode`.
    """
    __tracebackhide__ = True
    plan = Plan([policy], task, episodes, pool=pool, seed=seed, partners=partners, seat=seat)
    with Processes(1) as elsewhere:
        for job in (job for job in plan.jobs() if not job.is_anchor):
            found = find_policy(policy, job.task.environment)
            played = f"{job.player.label} played {_place(job)}"
            actions = _legal_actions(job, found)
            if not deterministic:
                continue
            advice = "Seed its generators, and keep its memory in a class, which starts afresh each episode."
            _assert_same(actions, _legal_actions(job, found), f"{played} differently the second time", advice)
            if not job.player.obstacle:
                again = elsewhere.call(lambda sent: _legal_actions(sent, sent.player.fresh()), job)
                advice = "Does it depend on the order of a set, on hash(), or on a generator without a seed?"
                _assert_same(actions, again, f"{played} differently in another process", advice)


def assert_beats(
    policy: PolicyLike,
    other: PolicyLike,
    task: TaskLike,
    episodes: int = 50,
    *,
    margin: float = 0.0,
    pool: str = "eval",
    **options: Any,
) -> Estimate:
    """Asserts that the whole 95% interval of the policy's paired lead in `normalized` is above `margin`.

    On a suite, that is its lead over all the tasks together.
    A failed episode of either policy fails the assertion. `options`, such as `partners` and `seat`, go to
    `evaluate`. Returns the lead.
    """
    __tracebackhide__ = True
    from supplymind.harness.evaluation.run import evaluate  # pandas is slow to load

    if check_count("episodes", episodes, MOST_EPISODES) < 2:
        raise UsageError("an interval needs at least 2 episodes")
    ours, theirs = policy_label(policy), policy_label(other)
    if ours == theirs:
        theirs += " #2"
    options.setdefault("progress", False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* failed ", EvaluationWarning)
        results = evaluate({theirs: other, ours: policy}, [task], episodes, pool=pool, **options)
    if results.failures:
        raise AssertionError(results.describe_failures())
    lead = results.compare(ours, theirs)
    if not lead.low > margin:
        raise AssertionError(
            f"{ours} is not shown to beat {theirs} by more than {margin:g}: its lead is {lead.mean:.3f}, "
            f"with a 95% interval of [{lead.low:.3f}, {lead.high:.3f}]\n\n{results}"
        )
    return lead


def _place(job: Job) -> str:
    return f"{job.task.name}, seed {job.key[2]} of the {job.pool} pool"


def _legal_actions(job: Job, policy: Any) -> list[str]:
    driver, subject = job.episode().driver, f"{job.player.label} on {_place(job)}"
    actions: list[str] = []
    player, last_place, first_turn = None, "", 0
    while not driver.game.done:
        where = f"{subject}, round {getattr(driver.game, 'round', driver.steps)}"
        if where != last_place:  # a round's illegal entries are counted at its end
            last_place, first_turn = where, len(actions)
        try:
            player = player or Watched(driver.start(policy), driver)
            driver.step_by(player)
        except (FatalPolicyError, PartnerError):
            raise
        except Exception as error:
            raise AssertionError(f"{where}: {type(error).__name__}: {error}") from error
        actions.append(_as_text(player.last_action))
        # Another seat's faults are all malformed actions, and the illegal entries are the orchestrator's.
        if driver.lineup.in_main_seat and driver.game.metrics()["illegal_entries"]:
            story, turns = "\n".join(driver.game.narrate()), " and then ".join(actions[first_turn:])
            raise AssertionError(f"{where}: the action has an illegal entry: {turns}\n{story}")
    return actions


def _as_text(action: Any) -> str:
    if isinstance(action, Action):
        return action.model_dump_json(exclude_defaults=True)
    return to_json(action, fallback=lambda numbers: numbers.tolist()).decode()


def _assert_same(first: list[str], second: list[str], fault: str, advice: str) -> None:
    __tracebackhide__ = True
    for round, (one, other) in enumerate(zip_longest(first, second)):
        if one != other:
            raise AssertionError(f"{fault}, from round {round}: first {one}, then {other}. {advice}")
