"""Base classes and field types for typed views, actions and scenarios."""

import hashlib
import json
from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from supplymind.harness.errors import ActionError, ScenarioError, describe

SCENARIO_FORMAT = 1


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _plain_whole(value: Any) -> Any:
    value = _plain(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


# NumPy scalars and 2.0 pass; "2", True, 2.5, NaN and infinity do not.
Whole = Annotated[int, Field(strict=True), BeforeValidator(_plain_whole)]
Real = Annotated[float, Field(strict=True, allow_inf_nan=False), BeforeValidator(_plain)]


class View(BaseModel):
    """An observation, or a part of one."""

    model_config = ConfigDict(frozen=True)


class Action(BaseModel):
    """An action, or a part of one. Instances are checked again when played, as they can be edited."""

    model_config = ConfigDict(extra="forbid", revalidate_instances="always")


ActionT = TypeVar("ActionT", bound=Action)


def parse_action(model: type[ActionT], action: object) -> ActionT:
    try:
        return model.model_validate(action)
    except ValidationError as error:
        raise ActionError(f"malformed action: {describe(error)}") from None


class Settings(BaseModel):
    """A part of a scenario."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Scenario(Settings):
    """The fields that every environment's scenarios start with."""

    format_version: int = Field(SCENARIO_FORMAT, ge=1, le=SCENARIO_FORMAT)
    environment: str
    name: str = Field("custom", min_length=1, max_length=100)
    version: int = Field(1, ge=1, description="Raised whenever the numbers of a published task change.")
    description: str = Field("", max_length=2000)

    @classmethod
    def parse(cls, data: Mapping[str, Any], source: str = "scenario") -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise ScenarioError(f"{source}: {describe(error)}") from None

    def changed(self, **changes: Any) -> Self:
        """A copy with some values changed. Mappings merge key by key; anything else is replaced."""
        return self.parse(merged(self.model_dump(exclude_unset=True), changes))

    def fingerprint(self) -> str:
        """Identifies the numbers. Defaults are left out, so that adding a switch keeps stored anchors."""
        data = self.model_dump(mode="json", exclude_defaults=True, exclude={"description"})
        return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        both_mappings = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_mappings else value
    return result
