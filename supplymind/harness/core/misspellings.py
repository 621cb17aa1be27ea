"""Tells a misspelt name from a new entry, where a scenario changes the entries that it inherits."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from supplymind.harness.errors import ScenarioError, brief, unknown

LIKENESS = 0.8  # of difflib: one wrong letter in five
MOST_FIELDS_NAMED = 4


def check_names(
    field: str, inherited: Mapping[str, Any], changes: Mapping[str, Any], essentials: Collection[str] = ()
) -> None:
    """Refuses a name in `changes[field]` that resembles an inherited one, unless its entry is plainly new.

    It is plainly new if another field uses the name, or if it gives the `essentials`, which by default are
    all that the other gives.
    """
    entries = changes.get(field)
    others = [value for name, value in changes.items() if name not in (field, "name", "description")]
    for given, entry in entries.items() if isinstance(entries, Mapping) else ():
        if (name := str(given)) in inherited:
            continue
        if entry is None:
            raise ScenarioError(
                f"{field}.{name}: there is nothing to drop: {unknown('name', name, inherited)}"
            )
        if not isinstance(entry, Mapping) or not (meant := _resembled(name, inherited)):
            continue
        needed = list(essentials or inherited[meant] or ())
        if not (needed and entry.keys() >= set(needed)) and not _mentions(others, name):
            way_on = "use the name in another field"
            if 0 < len(needed) <= MOST_FIELDS_NAMED:
                way_on += f", or give its {', '.join(needed)}"
            raise ScenarioError(f"{field}.{name}: did you mean {meant!r}? If {brief(name)} is new, {way_on}")


def _resembled(name: str, known: Collection[str]) -> str | None:
    """Neither `site_7` after `site_6` nor `milk_uht` after `milk` is a slip of the pen."""
    plain, by_plain = _plain(name), {_plain(each): each for each in known}
    if plain in by_plain:
        return by_plain[plain]
    stem = re.sub(r"\d", "", plain)
    if stem != plain and any(re.sub(r"\d", "", each) == stem for each in by_plain):
        return None
    alike = [each for each in by_plain if not (each in plain and len(plain) > len(each) + 1)]
    close = get_close_matches(plain, alike, n=1, cutoff=LIKENESS)
    shortened = [each for each in alike if len(plain) > 3 and plain in each]
    return next((by_plain[each] for each in (*close, *shortened)), None)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name[:100].casefold())


def _mentions(value: Any, name: str) -> bool:
    if isinstance(value, Mapping):
        return any(str(key) == name or _mentions(part, name) for key, part in value.items())
    if isinstance(value, list | tuple):
        return any(_mentions(part, name) for part in value)
    return isinstance(value, str | int) and str(value) == name
