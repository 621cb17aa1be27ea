"""Reads what a client sends, within limits, and refuses what would otherwise be ignored."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WithJsonSchema

from supplymind.harness.core.models import Action, plain_whole
from supplymind.harness.core.pools import EVERY_POOL
from supplymind.harness.errors import ActionError, UsageError, brief, describe
from supplymind.harness.io.documents import DEEPEST_NESTING, without_repeats

MOST_BYTES = 1_000_000
MOST_VALUES = 20_000  # several times the largest legal action; listing more faults would stall the server

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder(object_pairs_hook=without_repeats)
_TOO_DEEP = f"body: nested deeper than the limit of {DEEPEST_NESTING} levels"


class RequestError(UsageError):
    """A request that is refused with this HTTP status. The episode is as it was."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def status_of(error: UsageError) -> int:
    if isinstance(error, RequestError):
        return error.status
    return 422 if isinstance(error, ActionError) else 400


def one_of(names: Iterable[str]) -> Any:
    """Text whose choices the schema lists. The host checks it, since an unknown name is a 400."""
    return Annotated[str, WithJsonSchema({"type": "string", "enum": list(names)})]


PoolName: Any = one_of(EVERY_POOL)
Seed = Annotated[int, Field(ge=0, lt=2**64)]


class ResetArguments(BaseModel):
    """Without a seed, one is picked at random. The default pool is `test`."""

    model_config = ConfigDict(extra="forbid")

    task_id: str | None = None
    seed: Annotated[Seed, Field(strict=True), BeforeValidator(plain_whole)] | None = None
    pool_name: PoolName | None = None


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise RequestError(413, f"body: larger than the limit of {MOST_BYTES:,} bytes")


def read_object(body: bytes) -> dict[str, Any] | None:
    """None for a body that is empty or `null`."""
    check_size(len(body))
    try:
        text = body.decode().removeprefix("\ufeff")
        value = _DECODER.decode(text) if text.strip() else None
    except RecursionError:
        raise RequestError(400, _TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise RequestError(400, f"body: not JSON: {error}") from None
    except UnicodeDecodeError:
        raise RequestError(400, "body: not UTF-8") from None
    except ValueError as error:
        raise RequestError(400, f"body: {str(error)[:100]}") from None
    if value is None:
        return None
    if not isinstance(value, dict):
        raise RequestError(422, f"body: expected an object with named fields, not {brief(value)}")
    # Counting characters is quick, and clears nearly every real message.
    if len(text) > MOST_VALUES or text.count("{") + text.count("[") > DEEPEST_NESTING:
        _check_shape(value)
    if _SURROGATE_ESCAPE.search(text):
        _check_encodable(value)
    return value


def _check_shape(value: dict[str, Any]) -> None:
    level: list[Any] = [value]
    count = 0
    for _ in range(DEEPEST_NESTING):
        count += sum(map(len, level))
        if count > MOST_VALUES:
            raise RequestError(413, f"body: more than the limit of {MOST_VALUES:,} values")
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return
    raise RequestError(400, _TOO_DEEP)


def _check_encodable(value: dict[str, Any]) -> None:
    """JSON can spell half of a surrogate pair, which no reply could then quote."""
    for field, content in value.items():
        try:
            json.dumps([field, content], ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise RequestError(422, f"{brief(field)}: holds half of a surrogate pair") from None


def read_reset(body: Mapping[str, Any] | None, query: Mapping[str, Any] | None = None) -> ResetArguments:
    given = dict(body or {})
    for name, value in (query or {}).items():
        if given.get(name) is None:
            given[name] = value
        elif value is not None and given[name] != value:
            raise RequestError(
                409, f"{name}: {brief(value)} in the query, but {brief(given[name])} in the body"
            )
    try:
        return ResetArguments.model_validate(given)
    except ValidationError as error:
        raise RequestError(422, describe(error)) from None


def read_action(body: dict[str, Any] | None, model: type[Action]) -> Any:
    """Bare, or wrapped as `{"action": ...}`."""
    if body is None:
        raise RequestError(422, "body: expected an action, as a JSON object")
    if "action" not in body or "action" in model.model_fields:
        return body
    if beside := [name for name in body if name != "action"]:
        raise RequestError(422, f"{beside[0][:60]}: unknown field beside 'action'")
    return body["action"]
