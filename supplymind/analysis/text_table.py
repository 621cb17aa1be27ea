"""A table that holds agents' own words."""

from typing import Any

import pandas as pd

from supplymind.harness.display.console import as_cell


class TextTable(pd.DataFrame):
    """A DataFrame that saves text as text: what a spreadsheet would take for a formula gets an apostrophe."""

    @property
    def _constructor(self) -> type["TextTable"]:
        return TextTable

    @property
    def _constructor_sliced(self) -> type["TextColumn"]:
        return TextColumn

    def to_csv(self, *args: Any, **options: Any) -> Any:
        return _guarded(self).to_csv(*args, **options)

    def to_excel(self, *args: Any, **options: Any) -> None:
        _guarded(self).to_excel(*args, **options)


class TextColumn(pd.Series):
    """pandas saves a Series by way of the table that it makes of it."""

    @property
    def _constructor(self) -> type["TextColumn"]:
        return TextColumn

    @property
    def _constructor_expanddim(self) -> type[TextTable]:
        return TextTable

    def to_csv(self, *args: Any, **options: Any) -> Any:
        return self.to_frame().to_csv(*args, **options)

    def to_excel(self, *args: Any, **options: Any) -> None:
        self.to_frame().to_excel(*args, **options)


def _guarded(rows: pd.DataFrame) -> pd.DataFrame:
    def guard(value: Any) -> Any:
        return as_cell(value) if isinstance(value, str) else value

    plain = pd.DataFrame(rows).rename(index=guard, columns=guard)
    for place, dtype in enumerate(plain.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            plain.isetitem(place, plain.iloc[:, place].map(guard))
    return plain
