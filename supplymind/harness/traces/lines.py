"""The trace format: a header, a line a round, and an end."""

import gzip
import json
import math
import re
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from supplymind.harness.core.rng import MASK
from supplymind.harness.errors import UsageError, check_format_version, describe

FORMAT_NAME = "supplymind-trace"
FORMAT = 3  # each version only adds to the one before, so an older trace reads as it is
MOST_BYTES = 2**30
# Traces pack by up to about 60 times, and padding by 1,000. A small file may unpack to any ratio.
MOST_PACKING, SMALL_FILE = 250, 2**24
GZIP_MAGIC = b"\x1f\x8b"

Json = dict[str, Any]
Lines = tuple[Json, list[Json], Json | None]  # the header, the rounds and the end


class TraceError(UsageError):
    """A trace cannot be read, or does not replay."""


class TraceWarning(UserWarning):
    """A trace was cut off, and holds only its whole rounds."""


class _Line(BaseModel):
    """Only checks a line. Fields that it does not know are left for later releases."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Secrets(_Line):
    case_seed: int = Field(ge=0, le=MASK)
    anchors: list[float] | None = Field(min_length=2, max_length=2)


class _Header(_Line):
    type: Literal["header"]
    versions: dict[str, str]
    environment: str
    task: str
    seed: int | None
    pool: str
    seat: str | None = None
    scenario: Json
    public: Json
    hidden: _Secrets


class _Turn(_Line):
    action: Json
    policy: str | None = None
    partner_actions: dict[str, dict[str, Json]] = {}
    entry_order: list[int] = []


class _Exchange(_Line):
    sent: list[dict[str, str] | int]
    settings: Json = {}
    usage: dict[str, float] = {}


class _Round(_Turn):
    type: Literal["round"]
    round: int
    policy: str | None
    reward: float
    events: list[str]
    public: Json
    hidden: Json
    privileged: bool = False
    remarks: dict[str, str] = {}
    exchanges: list[_Exchange] = []
    partners: dict[str, str] = {}
    personality_policies: dict[str, str] = {}
    turns: list[_Turn] = []  # those before its last


class _End(_Line):
    type: Literal["end"]
    rounds: int
    finished: bool
    total_reward: float
    own_score: float | None
    metrics: dict[str, float | None]


def encode(line: Json) -> str:
    """ASCII, so that no character in a note can pass for a line break."""
    return json.dumps(line, separators=(",", ":"), allow_nan=False)


def finite_or_none(figures: dict[str, float]) -> dict[str, float | None]:
    return {name: float(value) if math.isfinite(value) else None for name, value in figures.items()}


def looks_like_trace(path: Path) -> bool:
    try:
        start = _read_bytes(path, 4096)
    except (OSError, EOFError, zlib.error):
        return False
    return f'"{FORMAT_NAME}"'.encode() in start.replace(b"\0", b"").split(b"\n")[0]


def read(path: Path) -> Lines:
    try:
        data = _read_within_limits(path)
        header, rounds, end = _parse(data.decode(json.detect_encoding(data)))
    except (OSError, EOFError, zlib.error) as error:
        raise TraceError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    except UnicodeError:
        raise TraceError(f"{path}: this is not a trace: it is not text") from None
    except UsageError as error:
        raise TraceError(f"{path}: {error}") from None
    if end is None:
        kept = f"up to its last whole round, {len(rounds) - 1}" if rounds else "with no rounds"
        warnings.warn(f"{path} was cut off; it opens {kept}", TraceWarning, stacklevel=3)
    return header, rounds, end


def _read_within_limits(path: Path) -> bytes:
    size = path.stat().st_size
    most = min(max(MOST_PACKING * size, SMALL_FILE), MOST_BYTES) if path.is_file() else MOST_BYTES
    if size > 2**16 and FORMAT_NAME.encode() not in _read_bytes(path, 2**20).replace(b"\0", b""):
        raise TraceError("this is not a trace: its first line is not a trace's header")
    if size <= most and len(data := _read_bytes(path, most + 1)) <= most:
        return data
    if most < MOST_BYTES:
        raise TraceError(
            f"the file unpacks to over {MOST_PACKING} times its size. If it is a trace, unpack it"
        )
    raise TraceError(f"the file is larger than the limit of {MOST_BYTES // 2**20} MB")


def _read_bytes(path: Path, most: int) -> bytes:
    with path.open("rb") as file:
        return (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == GZIP_MAGIC else file).read(most)


def _numbered(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, one at a time, so that blank ones cost no memory."""
    number, counted = 1, 0
    for found in re.finditer(r"\S[^\n]*", text):
        number, counted = number + text.count("\n", counted, found.start()), found.end()
        yield number, found[0]


def _parse(text: str) -> Lines:
    numbered = _numbered(text)
    header = _header(next(numbered, (0, ""))[1])
    rounds: list[Json] = []
    end = None
    for number, written in numbered:
        if end is not None:
            raise TraceError(f"line {number} comes after the end; a file holds one episode")
        line = _object(written)
        if line is None and next(numbered, None) is None:
            break
        if line is None:
            raise TraceError(f"line {number} is damaged: it is not a JSON object")
        if line.get("type") == "end":
            end = _checked(_End, line, number)
            _check_no_gap(end["rounds"], len(rounds), number, "the end")
        else:
            _checked(_Round, line, number)
            _check_no_gap(line["round"], len(rounds), number, f"round {line['round']}")
            rounds.append(line)
    return header, rounds, end


def _header(written: str) -> Json:
    header = _object(written)
    if header is None and f'"{FORMAT_NAME}"' in written[:200]:
        raise TraceError("its header is damaged or was cut off, so there is nothing to open")
    if header is None or header.get("format") != FORMAT_NAME:
        why = "its first line is not a trace's header" if written else "it is empty"
        raise TraceError(f"this is not a trace: {why}")
    check_format_version(header.get("format_version"), FORMAT)
    return _checked(_Header, header, 1)


def _object(written: str) -> Json | None:
    try:
        line = json.loads(written, parse_constant=int)  # int refuses NaN and Infinity, as JSON does
    except (ValueError, RecursionError):
        return None
    return line if isinstance(line, dict) else None


def _checked(model: type[_Line], line: Json, number: int) -> Json:
    try:
        model.model_validate(line)
    except ValidationError as error:
        raise TraceError(f"line {number} is damaged: {describe(error)}") from None
    return line


def _check_no_gap(found: int, expected: int, number: int, what: str) -> None:
    if found > expected:
        raise TraceError(f"there is a gap: round {expected} is missing, and line {number} is {what}")
    if found < expected:
        raise TraceError(f"line {number} is out of order: it is {what}, after round {expected - 1}")
