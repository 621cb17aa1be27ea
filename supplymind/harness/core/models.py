"""Base classes and field types for typed views, actions and scenarios."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args, get_origin

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from supplymind.harness.core.misspellings import check_names
from supplymind.harness.errors import ActionError, ScenarioError, describe

SCENARIO_FORMAT = 3
IN_SAMPLE = "In-sample: every pool plays the same recorded orders, and supply is sized from them."


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def plain_whole(value: Any) -> Any:
    value = _plain(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


# NumPy scalars and 2.0 pass; "2", True, 2.5, NaN and infinity do not.
Whole = Annotated[int, Field(strict=True), BeforeValidator(plain_whole)]
Real = Annotated[float, Field(strict=True, allow_inf_nan=False), BeforeValidator(_plain)]


class View(BaseModel):
    """An observation, or a part of one."""

    model_config = ConfigDict(frozen=True)


class Action(BaseModel):
    """An action, or a part of one. Instances are checked again when played, as they can be edited."""

    model_config = ConfigDict(extra="forbid", revalidate_instances="always")


ActionT = TypeVar("ActionT", bound=BaseModel)


def parse_action(model: type[ActionT], action: object) -> ActionT:
    try:
        return model.model_validate(action)
    except ValidationError as error:
        raise ActionError(f"malformed action: {describe(error, partial(_fields_at, model))}") from None


class Settings(BaseModel):
    """A part of a scenario."""

    # An id such as 1001 is a number to YAML.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_no_number(cls, value: Any, info: Any) -> Any:
        if isinstance(value, bool):
            kinds = _kinds_within(cls.model_fields[info.field_name].annotation)
            if bool not in kinds and (int in kinds or float in kinds):
                raise ValueError("Input should be a number")
        return value

    @classmethod
    def parse(cls, data: Any, source: str = "") -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            faults = describe(error, partial(_fields_at, cls), in_a_file=True)
            raise ScenarioError(f"{source}: {faults}" if source else faults) from None

    @classmethod
    def field_names(cls) -> list[str]:
        return list(cls.model_fields)


def _kinds_within(kind: Any) -> list[Any]:
    return [kind, *(inner for part in get_args(kind) for inner in _kinds_within(part))]


def _fields_at(model: type[BaseModel], place: Sequence[Any]) -> list[str]:
    """The fields that may stand at a place within a model; none if that cannot be told."""
    if not place:
        return model.field_names() if issubclass(model, Settings) else list(model.model_fields)
    if place[0] not in model.model_fields:
        return []
    kind: Any = model.model_fields[place[0]].annotation
    depth = 1
    while parts := [part for part in get_args(kind) if part not in (type(None), ...)]:
        depth += get_origin(kind) in (dict, list, tuple)
        kind = parts[-1] if get_origin(kind) is dict else parts[0]
    return _fields_at(kind, place[depth:]) if isinstance(kind, type) and issubclass(kind, BaseModel) else []


class Scenario(Settings):
    """The fields that every environment's scenarios start with."""

    # What a file may say besides the fields, and `combined` turns into fields.
    sources: ClassVar[dict[str, type[Settings]]] = {}
    # By field: what an entry must give to count as new, although its name resembles another's.
    essentials: ClassVar[dict[str, tuple[str, ...]]] = {}

    format_version: int = Field(SCENARIO_FORMAT, ge=1, le=SCENARIO_FORMAT)
    environment: str
    name: str = Field("custom", min_length=1, max_length=100)
    version: int = Field(1, ge=1, description="Raised whenever the numbers of a published task change.")
    description: str = Field("", max_length=2000)
    cases_of: str | None = Field(None, description="The built-in task whose case each seed leads to.")

    @model_validator(mode="before")
    @classmethod
    def _name_its_environment(cls, data: Any) -> Any:
        """For a subclass that allows one, but not as a default, which the fingerprint would leave out."""
        field = cls.model_fields["environment"]
        if isinstance(data, dict) and field.is_required() and (names := get_args(field.annotation)):
            return {"environment": names[0], **data}
        return data

    @field_validator("format_version")
    @classmethod
    def _migrate(cls, version: int) -> int:
        """Versions add optional fields, and differ in what `combined` fills in. Whole scenarios are alike."""
        return SCENARIO_FORMAT

    @property
    def is_in_sample(self) -> bool:
        """Whether all pools play the same recorded data, so that `test` holds nothing out."""
        return False

    @classmethod
    def field_names(cls) -> list[str]:
        return [*cls.model_fields, *cls.sources]

    @classmethod
    def combined(cls, base: Mapping[str, Any], changes: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        """The fields of `base` with `changes`, in which a relative path starts from `folder`."""
        data = merged(base, changes)
        for field, inherited in base.items():
            if isinstance(data[field], Mapping) and cls._holds_named_entries(field):
                check_names(field, inherited or {}, changes, cls.essentials.get(field, ()))
                dropped = {name for name in inherited or () if data[field].get(name) is None}
                data[field] = {name: entry for name, entry in data[field].items() if name not in dropped}
        return data

    @classmethod
    def _holds_named_entries(cls, field: str) -> bool:
        kind = cls.model_fields[field].annotation
        return dict in map(get_origin, (kind, *get_args(kind)))

    def changed(self, **changes: Any) -> Self:
        """A copy with some values changed. Mappings merge key by key; anything else is replaced.

        None drops a named entry, such as a warehouse.
        """
        return self.parse(self.combined(self.model_dump(exclude_unset=True), changes, Path()))

    def plugins(self) -> dict[str, tuple[str, str]]:
        """The registered Python that it names: for each place in the scenario, the kind and the name."""
        return {}

    def plain(self) -> Self:
        """The same cases without that Python, which the reference cannot see."""
        return self

    def fingerprint(self) -> str:
        """Identifies the numbers. Defaults are left out, so that adding a switch keeps stored anchors."""
        data = self.model_dump(mode="json", exclude_defaults=True, exclude={"description", "cases_of"})
        return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        both_mappings = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_mappings else value
    return result
