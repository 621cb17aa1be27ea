"""The OpenAPI description of what the routes take. They read requests themselves, so FastAPI cannot tell."""

from typing import Any

from pydantic.json_schema import models_json_schema

from supplymind.harness.core.models import View
from supplymind.harness.core.pools import EVERY_POOL
from supplymind.harness.core.rng import MASK
from supplymind.harness.serving import SESSION_HEADER
from supplymind.harness.serving.http import Route
from supplymind.harness.serving.messages import ResetArguments
from supplymind.harness.serving.wire import Wire

REFERENCE = "#/components/schemas/{model}"


class Refusal(View):
    """The episode is as it was."""

    detail: str


class Schema:
    def __init__(self, wire: Wire) -> None:
        self._action = wire.environment.action_model
        self._reset_example, self._action_example = wire.example()
        self._reset_fields: dict[str, dict[str, Any]] = {
            "task_id": {"type": "string", "enum": list(wire.tasks)},
            "seed": {"type": "integer", "minimum": 0, "maximum": MASK},
            "pool_name": {"type": "string", "enum": list(EVERY_POOL)},
        }

    def options(self, route: Route) -> dict[str, Any]:
        """For `FastAPI.add_api_route`."""
        extra: dict[str, Any] = {"parameters": self._parameters(route)}
        if route.body:
            extra["requestBody"] = self._body(route)
        return {
            "methods": [route.method],
            "status_code": route.status,
            "response_model": route.reply,
            "operation_id": route.handler.__name__,
            "responses": {"4XX": {"model": Refusal, "description": "Refused; `detail` says why."}},
            "openapi_extra": extra,
        }

    def components(self, routes: list[Route]) -> dict[str, Any]:
        models = dict.fromkeys(route.body for route in routes if route.body)
        found = models_json_schema([(model, "validation") for model in models], ref_template=REFERENCE)[1]
        for name, field in found["$defs"][ResetArguments.__name__]["properties"].items():
            field["anyOf"] = [self._reset_fields[name], {"type": "null"}]
        return found["$defs"]

    def _parameters(self, route: Route) -> list[dict[str, Any]]:
        text = {"type": "string"}
        parameters: list[dict[str, Any]] = []
        if route.body is ResetArguments:
            parameters += [
                {
                    "name": name,
                    "in": "query",
                    "schema": self._reset_fields[name],
                    "description": field.description,
                }
                for name, field in ResetArguments.model_fields.items()
            ]
        if route.in_session:
            about = "From `POST /sessions`. Without one, the request goes to the shared default session."
            parameters += [
                {"name": SESSION_HEADER, "in": "header", "schema": text, "description": about},
                {
                    "name": "session_id",
                    "in": "query",
                    "schema": text,
                    "description": "In place of the header.",
                },
            ]
        if "{session_id}" in route.path:
            parameters.append({"name": "session_id", "in": "path", "required": True, "schema": text})
        return parameters

    def _body(self, route: Route) -> dict[str, Any]:
        schema: dict[str, Any] = {"$ref": REFERENCE.format(model=route.body.__name__)}
        examples = {}
        if route.body is ResetArguments:
            schema = {"anyOf": [schema, {"type": "null"}]}
            examples = {"seeded": self._reset_example, "at random": {}}
        elif route.body is self._action:
            wrapped = {
                "title": "Wrapped",
                "type": "object",
                "properties": {"action": schema},
                "required": ["action"],
                "additionalProperties": False,
            }
            schema = {"anyOf": [schema, wrapped]}
            examples = {"bare": self._action_example, "wrapped": {"action": self._action_example}}
        content = {"schema": schema, "examples": {name: {"value": value} for name, value in examples.items()}}
        return {"required": route.body is not ResetArguments, "content": {"application/json": content}}
