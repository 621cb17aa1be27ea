"""What both batches share: a row of worlds, which end together unless a round can have several turns."""

from typing import Any, cast

from gymnasium import Space
from gymnasium.vector import AutoresetMode

from supplymind.game.network import network_of
from supplymind.game.rules.codes import Phase
from supplymind.game.scenario import Scenario
from supplymind.game.windows import new_worlds, open_windows
from supplymind.harness.adapters.batch import BatchEnv, Mask, Seeds
from supplymind.harness.core.tasks import Task


class WorldBatch(BatchEnv):
    def __init__(
        self,
        task: Task,
        num_envs: int,
        pool: str,
        autoreset_mode: str | AutoresetMode,
        render_mode: None,
        spaces: tuple[Space[Any], Space[Any]],
        spare_entries: int = 0,
    ) -> None:
        scenario, self._spare = cast(Scenario, task.scenario), spare_entries
        self._ends_together = not scenario.switches.turns
        super().__init__(task, num_envs, pool, autoreset_mode, render_mode, spaces)
        self._scenario, self._worlds = scenario, new_worlds(scenario, self.num_envs, spare_entries)

    def _prepare(self, which: Any, case_seeds: Seeds) -> None:
        open_windows(self._scenario, self._worlds, self.num_envs, which, case_seeds, self._spare)

    def _bytes_of_an_env(self) -> int:
        return network_of(cast(Scenario, self.task.scenario)).new_world(self._spare).bytes_in_a_row

    def _over(self) -> Mask:
        return self._worlds.across("clock", self.num_envs)["phase"] == Phase.OVER.value
