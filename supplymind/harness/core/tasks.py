"""A task is a scenario, the environment that plays it and, if it is built in, its bank of cases."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import cloudpickle

from supplymind.harness.core import pools, registry
from supplymind.harness.core.environment import Environment, Game
from supplymind.harness.core.grading import Anchors
from supplymind.harness.core.models import SCENARIO_FORMAT, Scenario
from supplymind.harness.core.pools import Bank, Case
from supplymind.harness.core.snapshots import freeze
from supplymind.harness.errors import ScenarioError, UsageError, brief, unknown
from supplymind.harness.io.documents import line_of, read_mapping

SCENARIO_SUFFIXES = (".yaml", ".yml", ".json")
MORE_CASES_CHECKED = 20


class ScenarioWarning(UserWarning):
    """A scenario can be played, but its grades say little."""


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

    @property
    def is_built_in(self) -> bool:
        environment = self.environment
        return self.name in environment.tasks and (
            builtin_task(self.name, environment.name).scenario.fingerprint() == self.scenario.fingerprint()
        )

    @property
    def is_fixed_puzzle(self) -> bool:
        """Such a task has one case, whatever the seed."""
        return tuple(self.environment.bank_sizes(self.scenario)) == (1, 1)

    @property
    def source_bank(self) -> Bank | None:
        """That of the task whose cases it meets. The anchors in it hold only for that task's own numbers."""
        if self.bank or not self.scenario.cases_of:
            return self.bank
        source = builtin_task(self.scenario.cases_of, self.scenario.environment)
        return source.bank if source.is_fixed_puzzle == self.is_fixed_puzzle else None

    def stored_anchors(self, case_seed: int) -> Anchors | None:
        """From the bank of the task whose cases it meets, if it differs from that one in name alone."""
        bank, renamed = self.source_bank, self.scenario.model_copy(update={"name": self.scenario.cases_of})
        if bank is None or bank.scenario_fingerprint != renamed.fingerprint():
            return None
        cases = (case for pool in bank.pools.values() for case in pool)
        return next((Anchors(*anchors) for seed, *anchors in cases if seed == case_seed), None)

    def case(self, seed: int, pool: str, key: str | None = None) -> Case:
        """Under a host's key, given here or in SUPPLYMIND_KEY, seeds lead to cases that are not public."""
        return self.case_under(pools.host_key(key), seed, pool)

    def case_under(self, key: str | None, seed: int, pool: str) -> Case:
        pools.check_pool(pool)
        if key:
            secret = pools.keyed_seed(key, pool, seed)
            return Case(self.placed(secret, pool, turn=secret))
        if (bank := self.source_bank) and pool in bank.pools:
            case = bank.case(pool, seed)
            return case if self.bank else Case(self.placed(case.seed, pool, turn=seed))
        return Case(self.placed(pools.uncurated_seed(pool, seed), pool, turn=seed))

    def placed(self, case_seed: Any, pool: str, turn: Any) -> Any:
        """Where the pools are stretches of time, a case's seed says which. Both numbers may be arrays."""
        return self.environment.place_case(self.scenario, case_seed, pool, turn)

    def validate(self, graded: Sequence[Case], pool: str) -> str | None:
        """Why grades on a user's scenario say little, if those cases and a few more show that they do.

        It comes after a run, whose results it must not cost, so it never raises.
        """
        if not graded or self.is_built_in:
            return None
        try:
            more = (
                self.case(seed, "test" if pool == pools.FRESH else pool) for seed in range(MORE_CASES_CHECKED)
            )
            known = {case.seed for case in graded}
            cases = [*graded, *(case for case in more if case.seed not in known)]
            return self.environment.check_scenario(self, cases)
        except (Exception, KeyboardInterrupt) as error:
            return f"{self.name} could not be validated ({error!r}). The results stand."

    def __deepcopy__(self, memo: dict[int, Any]) -> "Task":
        return self  # it never changes

    def __reduce__(self) -> tuple[Any, ...]:
        """What its scenario names goes along, since another process has not registered that."""
        things = {key: registry.registered(*key) for key in self.scenario.plugins().values()}
        frozen = {key: freeze(thing) for key, thing in things.items() if thing is not None}
        return _received, (self._pickled, frozen)

    @cached_property
    def _pickled(self) -> bytes:
        return cloudpickle.dumps((self.scenario, self.bank))

    def check_gradable(self, case: Case) -> None:
        """Refuses at once what would otherwise be refused only after a whole episode."""
        if case.anchors is None:
            self.environment.check_gradable(self.new_game(case))

    def new_game(self, case: Case) -> Game:
        return self.environment.game(self.scenario, case.seed)


def _received(pickled: bytes, frozen: dict[tuple[str, str], bytes]) -> Task:
    for (kind, name), thing in frozen.items():
        registry.receive(kind, name, pickle.loads(thing))
    return _unpickled(pickled)


@lru_cache(maxsize=16)
def _unpickled(pickled: bytes) -> Task:
    """A worker gets the task with every episode, and an environment keeps its tables by scenario object."""
    return Task(*pickle.loads(pickled))


TaskLike = Task | Scenario | str | Path
Tasks = TaskLike | Iterable[TaskLike]


def load_task(task: TaskLike, *, environment: str | None = None) -> Task:
    """From a built-in task's name, a scenario file's path or a scenario; of one environment, if named."""
    if isinstance(task, Task):
        loaded = task
    elif isinstance(task, Scenario):
        loaded = _with_bank(task)
    elif not isinstance(task, str | Path):
        raise UsageError(f"a task is a name, a file's path or a scenario, not {brief(task)}")
    elif str(task).lower().endswith(".csv"):
        raise UsageError(f"{task} is not a scenario file. Name it in one, as in 'history: {{file: ...}}'")
    elif isinstance(task, Path) or task.lower().endswith(SCENARIO_SUFFIXES):
        loaded = _with_bank(read_scenario(Path(task).expanduser()))
    else:
        loaded = builtin_task(task, environment)
    if environment and loaded.scenario.environment != environment:
        raise UsageError(f"{loaded.name} is a task of {loaded.scenario.environment}, not of {environment}")
    if (source := loaded.scenario.cases_of) not in (None, *loaded.environment.tasks):
        raise ScenarioError(f"{loaded.name}: cases_of: {unknown('task', source, loaded.environment.tasks)}")
    for place, (kind, name) in loaded.scenario.plugins().items():
        try:
            registry.find(kind, name)
        except UsageError as error:
            raise ScenarioError(f"{loaded.name}: {place}: {error}") from None
    return loaded


def load_tasks(tasks: Tasks, *, environment: str | None = None) -> list[Task]:
    """From whatever `load_task` takes, a suite's name, or a list of these. No task comes twice."""
    loaded: list[Task] = []
    for given in as_list(tasks):
        for task in (load_task(each, environment=environment) for each in suite(given) or [given]):
            if task not in loaded:
                loaded.append(task)
    if not loaded:
        raise UsageError("give at least one task")
    return loaded


def as_list(tasks: Any) -> list[Any]:
    several = isinstance(tasks, Iterable) and not isinstance(tasks, str | Scenario | Mapping)
    return list(tasks) if several else [tasks]


def suite(name: object) -> Sequence[str]:
    """The tasks of the suite of that name; none if it is anything else."""
    if isinstance(name, str) and not name.lower().endswith(SCENARIO_SUFFIXES):
        for candidate in registry.environments():
            if name in candidate.suites or name in candidate.tasks:
                return candidate.suites.get(name, ())
    return ()


@cache
def builtin_task(name: str, environment: str | None = None) -> Task:
    """Never reads a file that the caller names, so it is safe for a remote client's input."""
    known: list[str] = []
    for candidate in [registry.environment(environment)] if environment else registry.environments():
        if name in candidate.tasks:
            scenario = read_scenario(candidate.folder / "scenarios" / f"{name}.yaml")
            return _with_bank(scenario.model_copy(update={"cases_of": name}))
        if name in candidate.suites:
            raise UsageError(f"{name} is a suite. Name one of its tasks: {', '.join(candidate.suites[name])}")
        known += [*candidate.tasks, *candidate.suites]
    raise UsageError(unknown("task", name, known))


def read_scenario(path: Path) -> Scenario:
    data = {"name": path.stem[:100], **read_mapping(path)}
    try:
        return _scenario_from(data, path.parent)
    except UsageError as error:
        line = line_of(path, place=str(error))
        raise ScenarioError(f"{path}: {f'line {line}: ' if line else ''}{error}") from None


def _scenario_from(data: dict[str, Any], folder: Path) -> Scenario:
    version = data.get("format_version")
    if isinstance(version, int) and version > SCENARIO_FORMAT:
        raise UsageError(f"format_version: {version} needs a newer release of supplymind")
    data.pop("$schema", None)  # for editors
    base: dict[str, Any] = {}
    if "extends" in data:
        with _at("extends"):
            base = builtin_task(str(data.pop("extends"))).scenario.model_dump(exclude_unset=True)
        if version in (1, 2):  # then a scenario drew cases of its own
            del base["cases_of"]
        if data.setdefault("environment", base["environment"]) != base["environment"]:
            raise UsageError(f"environment: it extends a task of {base['environment']}")
    if "environment" not in data:
        for field in data:
            if meant := get_close_matches(field[:100].lower(), ["environment", "extends"], cutoff=0.75):
                raise UsageError(f"{field}: unknown field. Did you mean {meant[0]!r}?")
        names = ", ".join(registry.plugins("environments"))
        raise UsageError(f"give 'environment' (one of {names}) or 'extends' (a built-in task)")
    with _at("environment"):
        model = registry.environment(data["environment"]).scenario_model
    return model.parse(model.combined(base, data, folder))


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None


def bank_path(scenario: Scenario) -> Path:
    return registry.environment(scenario.environment).folder / "banks" / f"{scenario.name}.json"


def _with_bank(scenario: Scenario) -> Task:
    """Stored anchors hold only for the very numbers that they were computed from."""
    if scenario.name in registry.environment(scenario.environment).tasks and bank_path(scenario).exists():
        bank = Bank.load(bank_path(scenario))
        if bank.scenario_fingerprint == scenario.fingerprint() and scenario.cases_of in (None, scenario.name):
            return Task(scenario, bank)
    return Task(scenario)
