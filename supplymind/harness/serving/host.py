"""Starts, plays and grades episodes for remote clients, whichever protocol they speak."""

from collections.abc import Mapping
from typing import Any

from supplymind.harness.core.episode import Episode
from supplymind.harness.core.pools import POOLS, check_seed
from supplymind.harness.errors import UsageError, unknown
from supplymind.harness.serving.grader import Grader
from supplymind.harness.serving.messages import ResetArguments, read_reset
from supplymind.harness.serving.sessions import Limits
from supplymind.harness.serving.wire import Wire

DEFAULT_POOL = "test"


class Host:
    def __init__(self, wire: Wire, limits: Limits) -> None:
        self.wire = wire
        self.limits = limits
        self.grader = Grader(limits.graders_per_task)

    def start(self, arguments: ResetArguments) -> Episode:
        """A task is looked up among the environment's own, and never taken for a file's path."""
        seed = check_seed(arguments.seed)
        name = self.wire.default_task(seed) if arguments.task_id is None else arguments.task_id
        pool = DEFAULT_POOL if arguments.pool_name is None else arguments.pool_name
        if name not in self.wire.tasks:
            raise UsageError(f"task_id: {unknown('task', name, self.wire.tasks)}")
        if pool not in POOLS:
            raise UsageError(f"pool_name: {unknown('pool', pool, POOLS)}")
        return Episode(self.wire.tasks[name], seed, pool=pool)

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
        return reward, info
