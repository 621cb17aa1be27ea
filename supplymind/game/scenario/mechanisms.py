"""A scenario's `mechanisms`: the settings of each, by its registered name."""

import inspect
import json
from collections.abc import Mapping
from typing import Any

from supplymind.harness.core import registry
from supplymind.harness.errors import ScenarioError, UsageError

KIND = "mechanisms"


def mechanism_class(name: str) -> Any:
    found = registry.find(KIND, name)
    if not (inspect.isclass(found) and getattr(found, "plugin_kind", None) == KIND):
        raise ScenarioError(f"the mechanism {name!r} must be a subclass of supplymind.Mechanism")
    return found


def with_defaults(name: str, settings: Mapping[str, Any] | None) -> dict[str, Any]:
    """Checked and whole, so that a trace says what was played. Loading a task refuses an unknown name."""
    if settings is None:
        raise UsageError(f"{name} has no value. Write {{}} for its default settings")
    if name not in registry.plugins(KIND):
        return dict(settings)
    return json.loads(
        mechanism_class(name).parse(settings, name).model_dump_json(round_trip=True, by_alias=True)
    )
