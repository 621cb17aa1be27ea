"""A task is a scenario, the environment that plays it and, if it is built in, its bank of cases."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from supplymind.harness import pools, registry
from supplymind.harness.environment import Environment, Game
from supplymind.harness.errors import ScenarioError, UsageError, brief, unknown
from supplymind.harness.files import read_mapping
from supplymind.harness.models import SCENARIO_FORMAT, Scenario, merged
from supplymind.harness.pools import Bank, Case

SCENARIO_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Task:
    scenario: Scenario
    bank: Bank | None = None

    @property
    def name(self) -> str:
        return self.scenario.name

    @property
    def environment(self) -> Environment:
        return registry.environment(self.scenario.environment)

    def case(self, seed: int, pool: str, key: str | None = None) -> Case:
        """Under a host's key, given here or in SUPPLYMIND_KEY, every seed leads to a fresh case."""
        pools.check_pool(pool)
        key = key or pools.host_key()
        if key:
            return Case(pools.keyed_seed(key, pool, seed))
        if self.bank and pool in self.bank.pools:
            return self.bank.case(pool, seed)
        return Case(pools.uncurated_seed(pool, seed))

    def new_game(self, case: Case) -> Game:
        return self.environment.game(self.scenario, case.seed)


TaskLike = Task | Scenario | str | Path


def load_task(task: TaskLike, environment: str | None = None) -> Task:
    """From a built-in task's name, a scenario file's path or a scenario; of one environment, if named."""
    if isinstance(task, Task):
        loaded = task
    elif isinstance(task, Scenario):
        loaded = _with_bank(task)
    elif not isinstance(task, str | Path):
        raise UsageError(f"a task is a name, a file's path or a scenario, not {brief(task)}")
    elif isinstance(task, Path) or task.lower().endswith(SCENARIO_SUFFIXES):
        loaded = _with_bank(read_scenario(Path(task).expanduser()))
    else:
        loaded = builtin_task(task, environment)
    if environment and loaded.scenario.environment != environment:
        raise UsageError(f"{loaded.name} is a task of {loaded.scenario.environment}, not of {environment}")
    return loaded


@cache
def builtin_task(name: str, environment: str | None = None) -> Task:
    """Never reads a file that the caller names, so it is safe for a remote client's input."""
    known: list[str] = []
    for candidate in [registry.environment(environment)] if environment else registry.environments():
        if name in candidate.tasks:
            return _with_bank(read_scenario(candidate.folder / "scenarios" / f"{name}.yaml"))
        known += candidate.tasks
    raise UsageError(unknown("task", name, known))


def read_scenario(path: Path) -> Scenario:
    data = {"name": path.stem[:100], **read_mapping(path)}
    version = data.get("format_version")
    if isinstance(version, int) and version > SCENARIO_FORMAT:
        raise ScenarioError(f"{path}: format_version {version} needs a newer release of supplymind")
    try:
        if "extends" in data:
            base = builtin_task(str(data.pop("extends"))).scenario
            data = merged(base.model_dump(exclude_unset=True), data)
        if "environment" not in data:
            names = ", ".join(registry.plugins("environments"))
            raise UsageError(f"give 'environment' (one of {names}) or 'extends' (a built-in task)")
        model = registry.environment(data["environment"]).scenario_model
    except UsageError as error:
        raise ScenarioError(f"{path}: {error}") from None
    return model.parse(data, source=str(path))


def bank_path(scenario: Scenario) -> Path:
    return registry.environment(scenario.environment).folder / "banks" / f"{scenario.name}.json"


def _with_bank(scenario: Scenario) -> Task:
    """Stored anchors hold only for the very numbers that they were computed from."""
    if scenario.name in registry.environment(scenario.environment).tasks and bank_path(scenario).exists():
        bank = Bank.model_validate_json(bank_path(scenario).read_bytes())
        if bank.scenario_fingerprint == scenario.fingerprint():
            return Task(scenario, bank)
    return Task(scenario)
