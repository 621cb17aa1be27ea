"""What a scenario file says under `history`."""

import re
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema, field_validator

from supplymind.harness.core.models import Settings

DateOrder = Literal["day_first", "month_first", "year_first"]
Decimal = Literal[".", ","]
ROUND_LENGTH = re.compile(r"(?:([1-9]\d{0,3}) *)?(hour|day|week|month)s?", re.IGNORECASE)


class Columns(Settings):
    """The headers, where they differ from these names. Either `date` or `round` is needed."""

    date: str | None = None
    round: str | None = None
    warehouse: str | None = None
    sku: str | None = None
    units: str | None = None
    value: str | None = Field(None, description="For one unit.")
    total: str | None = Field(None, description="For the whole row, instead of `value`. Read only if named.")


class History(Settings):
    file: Annotated[Any, WithJsonSchema({"type": "string"})] = Field(
        description="A CSV file, relative to the scenario file; in Python, also a DataFrame."
    )
    columns: Columns = Columns()
    round_length: str = Field("1 day", description="So many hours, days, weeks or months.")
    start: date | None = Field(
        None, description="Round 0's day, as in 2025-01-31. Default: the first order's."
    )
    date_order: DateOrder | None = Field(None, description="Needed only if the dates leave it open.")
    decimal: Decimal | None = Field(None, description="Needed only if the numbers leave it open.")
    skip_returns: bool = Field(False, description="Leave out rows of negative units, which are else refused.")

    @field_validator("round_length")
    @classmethod
    def _is_a_length(cls, given: str) -> str:
        if not ROUND_LENGTH.fullmatch(given):
            raise ValueError("give hours, days, weeks or months, as in '6 hours' or '1 week'")
        return given
