"""Which row is the header, and what each column means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from supplymind.harness.errors import brief, unknown
from supplymind.history.cells import plain
from supplymind.history.source import History

HEADER_WITHIN = 50  # rows
WIDE_ROLES = {"dates": "date", "rounds": "round", "skus": "sku", "warehouses": "warehouse"}
NAMES_SITES = r"wa?reho|store|shop|branch|site|location|outlet|depot|plant|filiale|lager|magasin"


@dataclass(frozen=True)
class Layout:
    """Positions among the headers."""

    roles: dict[str, int]
    spread: list[int]  # in a wide table, the columns of units
    filters: dict[str, int]  # by their names in `where` and `where_not`, unless those name roles
    others: list[int]


def wanted_headers(history: History) -> set[str]:
    return {plain(header or role) for role, header in history.columns if header is not False}


def fit(row: Sequence[str], wanted: set[str]) -> tuple[int, int]:
    """The header is the first row that fits best. A second export's header must not outdo the first."""
    names = min(3, len(wanted.intersection(map(plain, row))))
    return names, sum(map(bool, row)) if names < 2 else 0


def layout_of(headers: list[str], history: History) -> Layout:
    """The last two headers are the file's and the sheet's name."""
    names, own = [plain(header) for header in headers], range(len(headers) - 2)
    roles = {role: _position(role, headers, names, history) for role in _roles(names, history)}
    filters = {}
    for name in (*history.where, *history.where_not):
        if plain(name) in names:
            filters[name] = names.index(plain(name))
        elif plain(name) not in (*roles, WIDE_ROLES.get(history.wide or "")):
            setting = "where" if name in history.where else "where_not"
            raise ValueError(f"history.{setting}: {unknown('column', name, _shown(headers))}")
    ignored = {"", *map(plain, history.ignore)}
    free = [at for at in own if names[at] not in ignored and at not in (*roles.values(), *filters.values())]
    spread = [at for at in free if _holds_units(headers[at], history)]
    if history.wide and not spread:
        raise ValueError(f"history.wide is set, but no header names {history.wide}: {_shown(headers)}")
    return Layout(roles, spread, filters, sorted(set(free) - set(spread)))


def _roles(names: list[str], history: History) -> list[str]:
    wanted = history.columns
    taken = {plain(header) for _, header in wanted if header}
    present = set(names) - taken
    by_round = wanted.round or (not wanted.date and "date" not in names and "round" in names)
    needed = {
        "round" if by_round else "date": history.wide not in ("dates", "rounds"),
        "warehouse": history.wide != "warehouses"
        and (wanted.warehouse or (wanted.warehouse is None and "warehouse" in present)),
        "sku": history.wide != "skus" and wanted.sku is not False,
        "units": not history.wide,
        "value": wanted.value or (wanted.value is None and not wanted.total and "value" in present),
    }
    may_be_totals = wanted.value is None and wanted.total is None and not needed["value"] and not history.wide
    needed["total"] = wanted.total or (may_be_totals and "total" in present - set(map(plain, history.ignore)))
    return [role for role, is_needed in needed.items() if is_needed]


def _position(role: str, headers: list[str], names: list[str], history: History) -> int:
    header = getattr(history.columns, role) or role
    if plain(header) not in names:
        raise ValueError(
            f"{unknown('column', header, _shown(headers))}. Name the right one as history.columns.{role}"
            + _other_ways(role, headers, names, history)
        )
    if names[:-2].count(plain(header)) > 1:
        raise ValueError(f"the column {brief(header)} is there twice. Rename one")
    return names.index(plain(header))


def _other_ways(role: str, headers: list[str], names: list[str], history: History) -> str:
    if getattr(history.columns, role):
        return ""
    if not history.wide and plain(history.columns.units or "units") not in names:
        numbered = [header for header in headers if re.search(r"\d", header)]
        if role == "date" and numbered:
            kind = "dates" if re.search(r"\d{4}|\d\D+\d", numbered[0]) else "rounds"
            return f", or set history.wide: {kind} if columns such as {brief(numbered[0])} hold the units"
        if role == "sku":
            return ", or set history.wide: skus if each SKU has a column of units"
        if role == "units" and "warehouse" not in names and not history.columns.warehouse:
            return ", or set history.wide: warehouses if each site has a column of units"
    if role == "date":
        return ", or as history.columns.round if it counts rounds"
    return ", or set that to false if there is one product" if role == "sku" else ""


def _holds_units(header: str, history: History) -> bool:
    return bool(re.search(r"\d", header)) if history.wide in ("dates", "rounds") else bool(history.wide)


def _shown(headers: list[str]) -> list[str]:
    return [brief(header.strip())[1:-1] for header in headers[:-2] if header.strip()]
