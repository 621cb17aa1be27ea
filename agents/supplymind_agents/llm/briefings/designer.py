"""Caravan's seat. The model is asked for one item at a time."""

from caravan import baseline
from caravan.scenario import FREE_MARK
from caravan.views.observed_floor import rebuilt_layout
from caravan.views.typed import PASS, Area, ChassisView, ItemView, Observation, PlacedItem, Placement
from supplymind.harness.display.console import one_line
from supplymind_agents.llm.briefings.base import Briefing
from supplymind_agents.llm.briefings.words import lines, listed, name, number
from supplymind_agents.llm.settings import Play


class DesignerBriefing(Briefing):
    environment = "caravan"
    action_model = Placement
    has_one_example = False
    observation: Observation

    def __init__(self, observation: Observation, play: Play) -> None:
        super().__init__(observation, play)
        self._waiting = sorted(observation.unplaced_items, key=lambda item: item.accessibility_priority)
        self._asked = next((item for item in self._waiting if self._first_place(item) != PASS), None)

    @property
    def moment(self) -> tuple[int, ...]:
        return (self.observation.step_count,)

    def forced_action(self) -> Placement | None:
        """Once nothing fits any more, the steps that are left can only be spent."""
        return None if self._asked else self.idle()

    def focus_on(self, action: Placement) -> None:
        self._asked = next((item for item in self._waiting if item.id == action.item_id), self._asked)

    def game_rules(self) -> str:
        seen = self.observation
        return lines(
            "You furnish a caravan. x and y count from 0, and y = 0 is the front. An item covers x to"
            " x + width - 1 and y to y + height - 1; the ranges below include both ends.",
            seen.rules_brief,
            "centre_of_mass_y is the mean y of the items' centres, by weight." if seen.chassis else "",
        )

    def situation(self) -> str:
        seen, chassis = self.observation, self.observation.chassis
        occupied = [f"{name(placed.item.id)} {_ranges(_area(placed))}" for placed in seen.placed_items]
        metrics = (f"{key} {number(value, 3)}" for key, value in seen.metrics.items() if "items_" not in key)
        later = [item for item in self._waiting if item is not self._asked]
        centre = chassis and chassis.centre_of_mass_y
        return lines(
            self.outcome(),
            self.opening(),
            f"The buyer is of the kind {name(seen.buyer)}." if seen.buyer else "",
            _chassis(chassis) if chassis else "",
            f"Step {seen.step_count + 1} of at most {seen.max_steps}. Score {number(seen.score, 4)}.",
            listed("Occupied", occupied + (_fixtures(chassis) if chassis else [])) or "Occupied: nothing",
            listed("Free cells", self._free_by_quadrant(), ", "),
            listed("Metrics", metrics, ", "),
            f"centre_of_mass_y {number(centre)}" if centre else "",
            listed("Out of reach", map(name, chassis.unreachable_items if chassis else []), ", "),
            listed("Still to come", map(_item, later), "\n") or "Still to come: nothing",
            f"Place now: {_item(self._asked)}" if self._asked else "Nothing more fits.",
        )

    def outcome(self) -> str:
        return one_line(self.observation.feedback)

    def _free_by_quadrant(self) -> list[str]:
        """A cell belongs where an item of that one cell would."""
        seen = self.observation
        free = {f"{half}-{side}": 0 for half in ("front", "rear") for side in ("left", "right")}
        for y, row in enumerate(seen.grid_snapshot):
            for x, mark in enumerate(row):
                half = "front" if 2 * y + 1 < seen.grid_height else "rear"
                free[f"{half}-{'left' if 2 * x + 1 < seen.grid_width else 'right'}"] += mark == FREE_MARK
        return [f"{quadrant} {cells}" for quadrant, cells in free.items()]

    def example(self) -> Placement:
        return self._first_place(self._asked) if self._asked else self.idle()

    def _first_place(self, item: ItemView) -> Placement:
        anywhere = item.model_copy(update={"zone_preference": "any"})
        return baseline.reactive(self.observation.model_copy(update={"unplaced_items": [anywhere]}))

    def fault(self, action: Placement) -> str | None:
        outcome = rebuilt_layout(self.observation).place(action.item_id, action.x, action.y, action.rotation)
        return None if outcome.kind == "placed" else outcome.detail


def _chassis(chassis: ChassisView) -> str:
    first, last = map(number, chassis.towing_window)
    return (
        f"The door is in the {chassis.door_wall} wall, path_width is {chassis.path_width}, and towing_window"
        f" is {first} to {last}."
    )


def _fixtures(chassis: ChassisView) -> list[str]:
    arches = (f"wheel arch {_ranges(arch)}" for arch in chassis.wheel_arches if arch.width)
    return [f"doorway {_ranges(chassis.doorway)}", *arches]


def _area(placed: PlacedItem) -> Area:
    item = placed.item
    width, height = (item.height, item.width) if placed.rotation else (item.width, item.height)
    return Area(x=placed.x, y=placed.y, width=width, height=height)


def _ranges(area: Area) -> str:
    return f"x {area.x}-{area.x + area.width - 1} y {area.y}-{area.y + area.height - 1}"


def _item(item: ItemView) -> str:
    return (
        f"{name(item.id)} ({name(item.item_type)}), width {item.width}, height {item.height},"
        f" {number(item.weight_kg)} kg, prefers {item.zone_preference}, priority"
        f" {item.accessibility_priority}"
    )
