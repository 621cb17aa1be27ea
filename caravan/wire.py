"""The wire format of the public Caravan Layout Optimizer."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from caravan import rendering
from caravan.rules.round import MISFIT_PENALTY, PLACEMENT_REWARD, ZONE_BONUS
from caravan.scenario import CATALOGUE, CELL_CM
from caravan.views.typed import Observation
from supplymind.harness.core.models import View
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import Episode, Step
from supplymind.harness.serving import wire


class CaravanTask(wire.TaskInfo):
    difficulty: str
    max_steps: int
    items_to_place: list[str]  # where briefs are drawn, a case has some of these
    scoring: str


class CatalogueItem(View):
    id: str
    type: str
    width_cells: int
    height_cells: int
    width_cm: int
    height_cm: int
    weight_kg: float
    zone_preference: str


class Grid(View):
    grid_ascii: str
    legend: dict[str, str]
    metrics: dict[str, float]
    score: float


class StepReply(View):
    state: Observation
    reward: float
    done: bool
    info: dict[str, Any]


class LoosePlacement(BaseModel):
    item_id: str
    x: int
    y: int
    rotation: int = 0


def items() -> dict[str, CatalogueItem]:
    """The catalogue of furniture, by id."""
    return {
        item.id: CatalogueItem(
            id=item.id,
            type=item.item_type,
            width_cells=item.width,
            height_cells=item.height,
            width_cm=item.width * CELL_CM,
            height_cm=item.height * CELL_CM,
            weight_kg=item.weight_kg,
            zone_preference=item.zone_preference,
        )
        for item in CATALOGUE.values()
    }


def grid(episode: Episode) -> Grid:
    """The floor as text."""
    game: Any = episode.game
    return Grid(
        grid_ascii=rendering.grid_ascii(game),
        legend=rendering.legend(game),
        metrics=episode.observation.metrics,
        score=episode.observation.score,
    )


class Wire(wire.Wire):
    title = "Caravan"
    public_name = "CaravanLayoutOptimizer"
    summary = "Furnish a caravan, one item at a time"
    reward_range = (-MISFIT_PENALTY, PLACEMENT_REWARD + ZONE_BONUS + 1)

    def describe(self, task: Task) -> CaravanTask:
        scenario: Any = task.scenario
        return CaravanTask(
            id=task.name,
            name=scenario.title,
            description=scenario.description,
            difficulty=scenario.difficulty,
            max_steps=scenario.max_steps,
            items_to_place=list(scenario.item_by_id),
            scoring=scenario.scoring.formula(),
        )

    def loosely_read(self, action: Any) -> Any:
        try:
            loose = LoosePlacement.model_validate(action)
        except ValidationError:
            return action
        return loose.model_dump() | {"rotation": 90 if loose.rotation == 90 else 0}

    def lookups(self) -> Mapping[str, Callable[[], Any]]:
        return {"/items": items}

    def episode_lookups(self) -> Mapping[str, Callable[[Episode], Any]]:
        return {"/grid": grid}

    def needs_grade(self) -> bool:
        return False  # the rules put final_score into the info themselves

    def step_model(self) -> type[View]:
        return StepReply

    def step_reply(self, step: Step, total_reward: float) -> dict[str, Any]:
        return {"state": step.observation, "reward": step.reward, "done": step.done, "info": step.info}

    def read_step(self, reply: dict[str, Any]) -> Step:
        parsed = StepReply.model_validate(reply)
        return Step(parsed.state, parsed.reward, parsed.done, parsed.info)
