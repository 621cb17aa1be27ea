"""Turns files, sheets and DataFrames into runs of rows under their headers. pandas does the reading."""

import glob
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.harness.errors import brief, missing_extra, unknown
from supplymind.harness.io.documents import read_bytes
from supplymind.harness.io.text import decode
from supplymind.history.cells import as_text, key
from supplymind.history.delimited import Delimited
from supplymind.history.headers import HEADER_WITHIN, fit, wanted_headers
from supplymind.history.source import History

MOST_BYTES = 500 * 2**20  # of all files together, unpacked
MOST_FILES = 10_000
MOST_ROWS = 5_000_000  # that the filters keep
MOST_UNFILTERED_ROWS = 50_000_000
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".parquet", ".pq")
_ZIP, _OLD_WORKBOOK, _PARQUET, _GZIP = b"PK\3\4", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b"


@dataclass(frozen=True, eq=False)
class Origin:
    """A file, a sheet or a DataFrame."""

    file: str = ""
    sheet: str = ""
    is_one_of_several: bool = False
    delimiter: str | None = None  # of a text file
    labels: Any = None  # a DataFrame's index

    @property
    def stem(self) -> str:
        return Path(Path(self.file).name.removesuffix(".gz")).stem

    @property
    def prefix(self) -> str:
        file = f"{self.file}, " if self.is_one_of_several else ""
        return f"{file}sheet {brief(self.sheet)}, " if self.sheet else file

    def place(self, line: int) -> str:
        if self.delimiter:
            return f"{self.prefix}line {line}"
        return f"{self.prefix}row {line if self.labels is None else self.labels[line]}"


@dataclass(frozen=True)
class Grid:
    origin: Origin
    headers: list[str]
    columns: list[NDArray[Any]]  # may be more than the headers
    lines: NDArray[Any]
    preamble: Sequence[Sequence[str]] = ()  # the rows above the header


def check_rows(rows: int, most: int) -> None:
    if rows > most:
        advice = "Keep fewer with history.where, or add" if most == MOST_ROWS else "Add"
        raise ValueError(f"more than the limit of {most:,} rows. {advice} them up by day first")


def files_of(given: Any, folder: Path) -> list[Path]:
    """A name that exists is no pattern, whatever signs it holds."""
    files: list[Path] = []
    for name in given if isinstance(given, list | tuple) else [given]:
        if not isinstance(name, str | Path):
            raise ValueError("give the path of a file or a folder, a pattern, or a pandas DataFrame")
        path = folder / Path(name).expanduser()
        if path.is_dir():
            found = [one for one in path.iterdir() if one.name.lower().removesuffix(".gz").endswith(SUFFIXES)]
            lack = f"no file there ends in one of {', '.join(SUFFIXES)}"
        elif not path.exists() and glob.has_magic(str(name)):
            matches = glob.glob(str(Path(name).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
            found, lack = [folder / match for match in matches], "no file matches"
        else:
            files.append(path)
            continue
        # Excel keeps ~$orders.xlsx beside an open workbook, and macOS ._orders.csv beside a copy.
        found = [one for one in found if one.is_file() and not one.name.startswith((".", "~$"))]
        if not found:
            raise ValueError(lack)
        files += sorted(found)
    if not 0 < len(files) <= MOST_FILES:
        raise ValueError(f"give from 1 to {MOST_FILES:,} files, not {len(files):,}")
    return list(dict.fromkeys(files))


class Reader:
    """Reads a history's files in turn, within the limits for all of them together."""

    def __init__(self, history: History) -> None:
        self.history, self.wanted = history, wanted_headers(history)
        self.most_rows = MOST_UNFILTERED_ROWS if history.where or history.where_not else MOST_ROWS
        self.bytes = 0

    def grids(self, folder: Path) -> Iterator[Grid]:
        if isinstance(frame := self.history.file, pd.DataFrame):
            yield self._of_frame(frame, Origin(labels=frame.index))
            return
        files = files_of(frame, folder)
        self._check_bytes(sum(path.stat().st_size for path in files if path.is_file()))
        for path in files:
            try:
                yield from self._of_file(path, Origin(path.name, is_one_of_several=len(files) > 1))
            except ValueError as error:
                raise ValueError(f"{path.name}: {error}" if len(files) > 1 else error) from None

    def _check_bytes(self, more: int) -> None:
        if self.bytes + more > MOST_BYTES:
            raise ValueError(f"the data is larger than the limit of {MOST_BYTES // 2**20} MB")

    def _of_file(self, path: Path, origin: Origin) -> Iterator[Grid]:
        data = self._unpacked(read_bytes(path, MOST_BYTES))
        if data.startswith(_PARQUET):
            frame = self._parquet(data)
            yield self._of_frame(frame, replace(origin, labels=range(1, len(frame) + 1)))
        elif data.startswith((_ZIP, _OLD_WORKBOOK)):
            yield from self._of_workbook(data, origin)
        elif data or not origin.is_one_of_several:
            check_rows(data.count(b"\n") - HEADER_WITHIN, self.most_rows)
            try:
                data = decode(data, self.history.encoding).encode()
            except UnicodeError as error:
                advice = "name its encoding as history.encoding, such as gb18030 or cp1250"
                raise ValueError(f"{error}, or {advice}") from None
            table = Delimited(data, self.wanted, self.history.quotes)
            check_rows(table.most_rows - HEADER_WITHIN, self.most_rows)
            origin = replace(origin, delimiter=table.delimiter)
            for columns, lines in table.runs():
                yield Grid(origin, table.headers, columns, lines, table.preamble)

    def _unpacked(self, data: bytes) -> bytes:
        try:
            if data.startswith(_GZIP):
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES - self.bytes + 1)
            size = len(data)
            if data.startswith(_ZIP):
                size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
            raise ValueError(f"the file is damaged or cut short ({error})") from None
        self._check_bytes(size)
        self.bytes += size
        return data

    def _parquet(self, data: bytes) -> pd.DataFrame:
        try:
            from pyarrow import ArrowException, parquet
        except ImportError:
            raise missing_extra("parquet", "A Parquet file") from None
        try:
            check_rows(parquet.read_metadata(io.BytesIO(data)).num_rows, self.most_rows)
            return pd.read_parquet(io.BytesIO(data))
        except (ArrowException, OSError) as error:
            raise ValueError(f"the file is damaged or cut short ({error})") from None

    def _of_frame(self, frame: pd.DataFrame, origin: Origin) -> Grid:
        check_rows(len(frame), self.most_rows)
        frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
        columns = [_as_array(frame.iloc[:, at]) for at in range(frame.shape[1])]
        return Grid(origin, _texts(frame.columns), columns, np.arange(len(frame)))

    def _of_workbook(self, data: bytes, origin: Origin) -> Iterator[Grid]:
        from python_calamine import CalamineError

        try:
            with pd.ExcelFile(io.BytesIO(data), engine="calamine") as book:
                has_several = len(book.sheet_names) > 1
                sheets = {
                    name: pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
                    for name in self._named_sheets(book.sheet_names)
                }
        except CalamineError as error:
            advice = "Unpack it, or save it again"
            raise ValueError(f"this is no workbook that can be read ({error}). {advice}") from None
        tops = {name: list(map(_texts, sheet[:HEADER_WITHIN].to_numpy())) for name, sheet in sheets.items()}
        fits = {name: [fit(row, self.wanted) for row in top] for name, top in tops.items() if top}
        if not fits:
            raise ValueError("the file is empty")
        most = max(max(each)[0] for each in fits.values())
        chosen = [name for name, each in fits.items() if self.history.sheet or max(each)[0] == most]
        if len(chosen) > 1 and not self.history.sheet:
            advice = "List those to read as history.sheet"
            raise ValueError(f"the sheets {brief(chosen)} may all hold orders. {advice}")
        for name in chosen:
            above = fits[name].index(max(fits[name]))
            columns = list(sheets[name].to_numpy()[above + 1 :].T)
            lines = np.arange(above + 2, len(sheets[name]) + 1)
            of_sheet = replace(origin, sheet=name if has_several else "")
            yield Grid(of_sheet, tops[name][above], columns, lines, tops[name][:above])

    def _named_sheets(self, names: list[str]) -> list[str]:
        by_key = {key(name): name for name in names}
        for name in self.history.sheet or ():
            if key(name) not in by_key:
                raise ValueError(f"history.sheet: {unknown('sheet', name, names)}")
        return [by_key[key(name)] for name in self.history.sheet or ()] or names


def _texts(cells: Sequence[Any]) -> list[str]:
    return [as_text(cell).removesuffix(" 00:00:00") for cell in cells]


def _as_array(column: pd.Series) -> NDArray[Any]:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_localize(None).to_numpy()
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.to_numpy(object)
