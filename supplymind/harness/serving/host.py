"""Starts, plays and grades episodes for remote clients, whichever protocol they speak."""

from collections.abc import Mapping
from typing import Any

from supplymind.harness.core.fresh import candidates, secret_for
from supplymind.harness.core.pools import EVERY_POOL, FRESH, check_seed
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import Episode, episode_of_case
from supplymind.harness.errors import UsageError, unknown
from supplymind.harness.serving.grader import Grader
from supplymind.harness.serving.messages import RequestError, ResetArguments, read_reset
from supplymind.harness.serving.sessions import Limits, Sessions
from supplymind.harness.serving.wire import Wire

DEFAULT_POOL = "test"


class Host:
    def __init__(self, wire: Wire, limits: Limits) -> None:
        self.wire, self.limits = wire, limits
        self.grader = Grader(limits.graders_per_task)
        self.sessions = Sessions(self.episode_without_reset(), limits)

    async def start(self, arguments: ResetArguments) -> Episode:
        """In the fresh pool every episode has a secret of its own, so no seed leads to a case twice."""
        task, seed, pool = self.choose(arguments)
        if pool != FRESH:
            return Episode(task, seed, pool=pool)
        if task.is_fixed_puzzle:
            raise RequestError(409, f"pool_name: {task.name} has one case, so it has no {FRESH} pool")
        secret, seed = secret_for(), check_seed(seed)
        case = await self.grader.first_kept(task, candidates(task, seed, secret))
        episode = episode_of_case(task, case, seed, pool)
        episode.secret = secret
        return episode

    def episode_without_reset(self) -> Episode | None:
        if self.limits.require_reset:
            return None
        task, seed, pool = self.choose(ResetArguments())
        return Episode(task, seed, pool=pool)

    def choose(self, arguments: ResetArguments) -> tuple[Task, int | None, str]:
        """A task is looked up among the environment's own, and never taken for a file's path."""
        seed, name = arguments.seed, arguments.task_id
        if name is None:
            name = self.wire.default_task(check_seed(seed))
        pool = DEFAULT_POOL if arguments.pool_name is None else arguments.pool_name
        if name not in self.wire.tasks:
            raise UsageError(f"task_id: {unknown('task', name, self.wire.tasks)}")
        if pool not in EVERY_POOL:
            raise UsageError(f"pool_name: {unknown('pool', pool, EVERY_POOL)}")
        return self.wire.tasks[name], seed, pool

    def read_reset(
        self, body: Mapping[str, Any] | None, query: Mapping[str, Any] | None = None
    ) -> ResetArguments:
        if self.limits.lenient and body:
            body = {name: value for name, value in body.items() if name in ResetArguments.model_fields}
        return read_reset(body, query)

    async def step(self, episode: Episode, action: Any) -> tuple[float, dict[str, Any]]:
        reward, info = episode.driver.step(self.wire.loosely_read(action) if self.limits.lenient else action)
        if episode.done and self.wire.needs_grade():
            info.update(self.wire.closing_info(await self.grader.grade(episode)))
        if episode.done and episode.secret:
            info["secret"] = episode.secret
        return reward, info
