"""What a scenario file says under `history`."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema, field_validator, model_validator

from supplymind.harness.core.models import Settings

DateOrder = Literal["day_first", "month_first", "year_first"]
Decimal = Literal[".", ","]
Check = Literal["values", "names", "sums", "gaps", "title"]
ROUND_LENGTH = re.compile(r"(?:([1-9]\d{0,3}) *)?(hour|day|week|month)s?", re.IGNORECASE)


def _as_texts(given: Any) -> Any:
    several = given if isinstance(given, list | tuple | set | range) else [given]
    return [each if isinstance(each, dict | list) else "" if each is None else str(each) for each in several]


_SCALAR = {"type": ["string", "number", "boolean", "null"]}
Texts = Annotated[
    list[str],
    BeforeValidator(_as_texts),
    WithJsonSchema({"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]}),
]
_CHECKS = {"anyOf": [{"enum": [*get_args(Check)]}, {"type": "array", "items": {"enum": [*get_args(Check)]}}]}
Factor = Annotated[float, Field(ge=1e-9, le=1e9)]


class Columns(Settings):
    """The headers, where they differ from these names. `false` says that there is no such column."""

    date: str | None = None
    round: str | None = None
    warehouse: str | Literal[False] | None = None
    sku: str | Literal[False] | None = None
    units: str | None = None
    value: str | Literal[False] | None = Field(None, description="For one unit.")
    total: str | Literal[False] | None = Field(None, description="For the whole row, if there is no `value`.")


class History(Settings):
    file: Annotated[Any, WithJsonSchema({"type": ["string", "array"]})] = Field(
        description="A CSV, Excel or Parquet file, a folder or a pattern, relative to the scenario file; "
        "or a list of these. In Python, also a DataFrame."
    )
    sheet: Texts | None = Field(None, description="Of a workbook. Needed only if several hold orders.")
    encoding: str | None = Field(None, description="Needed only if names come out garbled, as in cp1250.")
    quotes: bool = Field(True, description="False reads quotation marks as any other sign.")
    columns: Columns = Columns()
    wide: Literal["dates", "rounds", "skus", "warehouses"] | None = Field(
        None, description="What the headers name, in a table with a column of units for each."
    )
    where: dict[str, Texts] = Field(
        {}, description="By column, the cells of the rows to keep. * is any text."
    )
    where_not: dict[str, Texts] = Field({}, description="By column, the cells of the rows to leave out.")
    ignore: Texts = Field(
        [], description="Columns that do not bear on the demand, whatever they seem to say."
    )
    accept: Annotated[list[Check], BeforeValidator(_as_texts), WithJsonSchema(_CHECKS)] = Field(
        [], description="What looks wrong in the history, but is right as it stands."
    )
    drop_duplicates: bool | None = Field(
        None, description="Count identical rows once, or all. Needed only if they look like copies."
    )
    round_length: str = Field("1 day", description="So many hours, days, weeks or months.")
    start: date | None = Field(
        None, description="Round 0's day, as in 2025-01-31. Default: the first order's."
    )
    end: date | None = Field(None, description="The last day that counts. Default: the last order's.")
    date_order: DateOrder | None = Field(None, description="Needed only if the dates leave it open.")
    decimal: Decimal | None = Field(None, description="Needed only if the numbers leave it open.")
    net_returns: bool = Field(False, description="Take a row of negative units off the order that it undoes.")
    skip_returns: bool = Field(False, description="Leave out rows of negative units, which are else refused.")
    unit_sizes: dict[str, Factor] = Field({}, description="Units in each measure, as in {BOX: 12, PCS: 1}.")
    scale: Factor | None = Field(None, description="Multiplies the units, which are then rounded.")
    largest_warehouses: int | None = Field(None, ge=1, description="Keep so many, by their units.")
    largest_skus: int | None = Field(None, ge=1, description="Keep so many, by their units.")

    @field_validator("round_length")
    @classmethod
    def _is_a_length(cls, given: str) -> str:
        if not ROUND_LENGTH.fullmatch(given):
            raise ValueError("give hours, days, weeks or months, as in '6 hours' or '1 week'")
        return given

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, given: str | None) -> str | None:
        try:
            "a".encode(given or "utf-8")
        except LookupError:
            raise ValueError("give the name of an encoding, such as utf-8, cp1250 or euc-kr") from None
        return given

    @model_validator(mode="after")
    def _does_not_contradict_itself(self) -> Self:
        if (self.columns.date and self.columns.round) or (self.columns.value and self.columns.total):
            raise ValueError("columns names either 'date' or 'round', and either 'value' or 'total'")
        if self.net_returns and self.skip_returns:
            raise ValueError("set either net_returns or skip_returns")
        if self.start and self.end and self.end < self.start:
            raise ValueError("end lies before start")
        if self.wide and (self.columns.units or self.columns.total):
            raise ValueError("a wide table has no one column of units or totals to name")
        return self
