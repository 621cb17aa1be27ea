"""The numbers of a scenario, and ranges of them, which are written [low, high] or as one number."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field


def _as_pair(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _one_or_two(number: Any) -> BeforeValidator:
    return BeforeValidator(_as_pair, json_schema_input_type=number | tuple[number, number])


def _ordered(pair: tuple[Any, Any]) -> tuple[Any, Any]:
    if pair[0] > pair[1]:
        raise ValueError(f"a range is [low, high], not {list(pair)}")
    return pair


Share = Annotated[float, Field(ge=0, le=1)]
Factor = Annotated[float, Field(ge=0, le=100)]
Rounds = Annotated[int, Field(ge=0, le=1000)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
ShareRange = Annotated[tuple[Share, Share], _one_or_two(Share), AfterValidator(_ordered)]
FactorRange = Annotated[tuple[Factor, Factor], _one_or_two(Factor), AfterValidator(_ordered)]
RoundsRange = Annotated[tuple[Rounds, Rounds], _one_or_two(Rounds), AfterValidator(_ordered)]
CountRange = Annotated[tuple[Count, Count], _one_or_two(Count), AfterValidator(_ordered)]
