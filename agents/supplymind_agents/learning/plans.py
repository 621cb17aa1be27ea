"""What a run is to do: its arguments, checked, and all that follows from them."""

import math
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any, cast

from supplymind.harness.core.fingerprint import fingerprint
from supplymind.harness.core.lineups import Partner, Partners, check_role, place, seat_in
from supplymind.harness.core.policies import PolicyLike, policy_fingerprint, policy_label
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import UsageError, brief, check_count, unknown
from supplymind_agents.learning.folders import RunFolder
from supplymind_agents.learning.hyperparameters import Hyperparameters
from supplymind_agents.learning.networks import Weights, new_weights
from supplymind_agents.learning.policy import SHIPPED, Saved
from supplymind_agents.learning.seats import seat_for, usual_design
from supplymind_agents.learning.seats.base import BROKER, TALKING_BROKER, Design, Setup, VectorEnv

REWARDS = ("local", "global")
IMITATION_TWINS = 2  # more would only show the teacher the same case again


class Plan:
    """Its updates are the `lessons` of imitation, and then PPO's."""

    def __init__(
        self,
        tasks: list[Task],
        *,
        seat: str | None,
        partners: Partners | None,
        reward: str,
        imitate: PolicyLike | None,
        memory: bool | None,
        start: str | Path | None,
        steps: int | None,
        seed: int,
        changes: Mapping[str, Any],
        folder: RunFolder,
    ) -> None:
        first, environment = tasks[0], tasks[0].environment
        if other := next((task.name for task in tasks if task.environment is not environment), None):
            raise UsageError(f"one policy plays one environment, and {other} is not of {environment.name}")
        if reward not in REWARDS:
            raise UsageError(unknown("reward", reward, REWARDS))
        if not isinstance(memory, bool | None):
            raise UsageError(f"memory must be True or False, not {brief(memory)}")
        seats = [_seats(task, seat, partners) for task in tasks]
        seating = seat_in(first, None)[0]
        design = usual_design(environment.name, seating.roles[seats[0][0]] if seating else None)
        self.design, self.weights = _network(tasks, design, memory, start, folder.design, seed)

        changes = {name: value for name, value in changes.items() if value is not None}
        uses_ppo = imitate is None or steps != 0
        if uses_ppo and steps is not None:
            changes["steps"] = check_count("steps", steps, 10**12)
        defaults = seat_for(first.scenario, self.design)
        usual = defaults.params.changed(defaults.fine_tuning if imitate or start else {})
        params = usual.changed(changes)
        if params.twins > 1 and usual.twins == 1:
            raise UsageError(f"twins need episodes of equal length, which {first.name} does not have")

        self.setups = []  # one for each task, without the teacher
        for task, taken in zip(tasks, seats, strict=True):
            others = {at: Partner.of(each, environment) for at, each in place(task, partners, taken).items()}
            self.setups.append(Setup(task, params, taken, others, reward))
        self.envs: dict[bool, list[VectorEnv]] = {}  # by whether they imitate
        if imitate is not None:
            if self.design.network == "shelves":
                raise UsageError(
                    "the network of `learned` cannot say what a teacher proposes: start from `trained`"
                )
            if seating:
                check_role(imitate, seats[0][0], seating, environment)
            self.envs[True] = self._envs(_for_imitation(params), Partner.of(imitate, environment))
        if uses_ppo:
            self.envs[False] = self._envs(params)
        self.per_update = round(params.envs * fmean(env.rollout for env in self.envs[imitate is not None]))
        self.lessons = 0 if imitate is None else math.ceil(params.imitation_steps / self.per_update)
        self.updates = self.lessons + (math.ceil(params.steps / self.per_update) if uses_ppo else 0)

        def known(policy: PolicyLike) -> str:
            return f"{policy_label(policy)} {policy_fingerprint(policy, environment)}"

        # They tell one run from another. What is as in a plain run is None.
        self.settings = {
            "scenario": " ".join(task.scenario.fingerprint() for task in tasks),
            # A run outlives the release whose shipped weights it began from.
            "start": start
            and ((start in SHIPPED and folder.settings.get("start")) or fingerprint(self.weights)),
            "seat": seat,
            "partners": {at: known(each) for at, each in (partners or {}).items()} or None,
            "reward": None if reward == REWARDS[0] else reward,
            "imitate": imitate and known(imitate),
            "memory": self.design.memory or None,
            **{name: None if value == getattr(usual, name) else value for name, value in params},
            "steps": self.updates * self.per_update,
            "seed": seed,
        }

    def _envs(self, params: Hyperparameters, teacher: Partner | None = None) -> list[VectorEnv]:
        setups = [setup._replace(params=params, teacher=teacher) for setup in self.setups]
        seats = [seat_for(setup.task.scenario, self.design) for setup in setups]
        return [seat.vector_env(setup, seat) for seat, setup in zip(seats, setups, strict=True)]


def _for_imitation(params: Hyperparameters) -> Hyperparameters:
    twins = math.gcd(IMITATION_TWINS, params.twins)
    return params.changed({"twins": twins, "batch": math.ceil(params.batch / 2)})


def _seats(task: Task, seat: str | None, partners: Partners | None) -> list[str]:
    """A group's name stands for those of its seats that have no partner."""
    seating = seat_in(task, None, partners)[0]
    if seating and isinstance(seat, str) and seat in seating.groups and seat not in seating.roles:
        seats = [each for each in seating.groups[seat] if each not in (partners or {})]
        if not seats or seat in (partners or {}):
            raise UsageError(f"{seat} is named twice: it is what you train, and has partners too")
        return seats
    return [seat_in(task, seat)[1]] if seating or seat is not None else []


def _network(
    tasks: list[Task],
    design: Design,
    memory: bool | None,
    start: str | Path | None,
    stored: Design | None,
    seed: int,
) -> tuple[Design, Weights]:
    first = tasks[0]
    if start is None:
        if stored and stored.role == design.role and stored.network == "shelves":
            design = stored
        design = design._replace(memory=design.memory if memory is None else memory)
        seat = seat_for(first.scenario, design)
        weights = new_weights(seat.network, seat.example(), seed)
        saved, source = Saved(first.scenario, design, weights), "one network"
    else:
        path = SHIPPED.get(start) if isinstance(start, str) else None
        saved, source = Saved.read(path or Path(start).expanduser(), first.environment.name), str(start)
        if saved.design.role != design.role:
            raise UsageError(
                f"{start} is a policy for the {saved.design.role}'s seat, not the {design.role}'s"
            )
        if memory not in (None, saved.design.memory):
            raise UsageError(
                f"{start} has {'a' if saved.design.memory else 'no'} memory, and a run keeps its network"
            )
    if saved.design.network == BROKER and any(cast(Any, task.scenario).has_talks for task in tasks):
        seat = seat_for(first.scenario, talking := saved.design._replace(network=TALKING_BROKER))
        saved = Saved(
            saved.scenario, talking, new_weights(seat.network, seat.example(), seed) | saved.weights
        )
    for task in tasks:
        if not saved.fits(task.scenario):
            raise UsageError(f"{source} was made for {saved.scenario.name}, and does not fit {task.name}")
    return saved.design, saved.weights
