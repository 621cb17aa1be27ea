"""A history's rows as one long table, and the account of those that are left out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from supplymind.harness.errors import brief
from supplymind.history.cells import Column, Mask
from supplymind.history.grids import Origin
from supplymind.history.source import Check


@dataclass
class Ledger:
    """What became of the rows, and what is ambiguous. In a wide table, each cell of units is a row."""

    accepted: list[Check]  # by `history.accept`
    files: list[str] = field(default_factory=list)
    rows: int = 0
    left_out: dict[str, tuple[int, str]] = field(default_factory=dict)  # by reason: how many, and the first
    readings: dict[str, str] = field(default_factory=dict)  # how each role was read
    unused: dict[str, None] = field(default_factory=dict)
    ambiguities: list[str] = field(default_factory=list)

    def query(self, message: str, check: Check | None = None) -> None:
        """`message` names the line and the other reading's setting. To accept `check` keeps this one."""
        if check not in self.accepted:
            way_out = f". If it is right as it stands, set history.accept: {check}" if check else ""
            self.ambiguities.append(message + way_out)

    def query_rows(self, column: Column, rows: Mask, words: str, check: Check | None = None) -> None:
        if rows.any():
            self.query(column.remark(rows, words), check)

    def leave_out(self, rows: Mask, reason: str, place: Callable[[int], str]) -> Mask:
        """Returns the other rows."""
        if rows.any():
            count, first = self.left_out.get(reason, (0, place(int(rows.argmax()))))
            self.left_out[reason] = count + int(rows.sum()), first
        return ~rows

    def pass_over(self, rows: int, reason: str, place: str) -> None:
        """Rows that never enter the table."""
        self.rows += rows
        self.leave_out(np.ones(rows, bool), reason, lambda row: place)


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]  # by role
    others: dict[str, Column]  # by plain header
    origins: list[Origin]  # of each export: a file, a sheet, or what follows a repeated header
    exports: NDArray[np.int32]  # for each row
    lines: NDArray[np.int32]
    wide_role: str | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def __post_init__(self) -> None:
        for columns in self.columns, self.others:
            for name, column in columns.items():
                columns[name] = replace(column, place=self._placer(name, column.header))

    def _placer(self, role: str, header: str) -> Callable[[int], str]:
        origins, exports, lines = self.origins, self.exports, self.lines  # `self` would make a cycle
        spread = self.columns[self.wide_role] if self.wide_role and role == "units" else None

        def place(row: int) -> str:
            if role == self.wide_role:
                return f"{origins[exports[row]].prefix}the header"
            column = spread.text(row) if spread else header
            return f"{origins[exports[row]].place(lines[row])}, column {brief(column)}"

        return place

    def place(self, row: int) -> str:
        return self.origins[self.exports[row]].place(self.lines[row])

    def at(self, rows: Mask) -> "Table":
        if rows.all():
            return self
        columns = {role: column.at(rows) for role, column in self.columns.items()}
        others = {name: column.at(rows) for name, column in self.others.items()}
        return Table(columns, others, self.origins, self.exports[rows], self.lines[rows], self.wide_role)

    @property
    def time(self) -> Column:
        return self.columns.get("date") or self.columns["round"]
