"""Checked runs as one JSON file and one static page."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment

from supplymind.harness.core import registry
from supplymind.harness.core.grading import CONDUCT
from supplymind.harness.core.policies import short_label
from supplymind.harness.errors import UsageError
from supplymind.harness.io.atomic import check_replaceable, replace_file
from supplymind.harness.leaderboard.checks import Checked
from supplymind.harness.traces.lines import finite_or_none

FORMAT = 2
FEWEST_EPISODES = 30
PAGE, DATA = "index.html", "leaderboard.json"
HEADING = ("task", "pool", "agents", "in_sample")  # what the entries of a table have in common
MARK = "supplymind leaderboard"

Json = dict[str, Any]


def board_of(runs: Iterable[Checked]) -> Json:
    """A table for each task and pool, and another for agents that bring a scaffold of their own."""
    known = _flagships() + [name for each in registry.environments() for name in (*each.tasks, *each.suites)]

    def order(entry: Json) -> tuple[Any, ...]:
        place = known.index(entry["task"]) if entry["task"] in known else len(known)
        return place, entry["task"], entry["pool"], entry["agents"], -entry["normalized"], entry["policy"]

    entries = sorted((entry for run in _distinct(runs) for entry in _entries(run)), key=order)
    tables = []
    for heading, rows in groupby(entries, lambda entry: {name: entry.pop(name) for name in HEADING}):
        listed = list(rows)
        rivals = [row["normalized"] for row in listed if _is_ranked(row)]
        for row in listed:
            row["rank"] = 1 + sum(each > row["normalized"] for each in rivals) if _is_ranked(row) else None
        tables.append(heading | {"entries": listed})
    return {"format": MARK, "format_version": FORMAT, "supplymind": registry.release(), "tables": tables}


def _flagships() -> list[str]:
    return [name for each in registry.environments() for name in each.flagships]


def _distinct(runs: Iterable[Checked]) -> Iterator[Checked]:
    """A run that is given twice counts once, and two runs of one name are numbered."""
    names: Counter[str] = Counter()
    for run in {run.seal: run for run in runs}.values():
        names[run.name] += 1
        yield run._replace(name=f"{run.name} #{names[run.name]}") if names[run.name] > 1 else run


def _is_ranked(entry: Json) -> bool:
    """A short run, or a chosen stretch of seeds, could be a lucky one. With a fallback, another played."""
    return not (entry["privileged"] or entry["fallback"] or entry["short"] or entry["first_seed"])


def _entries(run: Checked) -> Iterator[Json]:
    settings = run.settings
    for each in run.results._summaries:
        model, usage = settings.models.get(each["policy"], settings.agent), each["usage"]
        tasks = run.results._about.suites.get(each["task"], [each["task"]])
        yield {
            "task": run.titles.get(each["task"], each["task"]),
            "pool": f"{settings.pool} under a host's key" if settings.key_digest else settings.pool,
            "agents": settings.agent is not None,
            "in_sample": each.get("in_sample", False),
            "policy": short_label(each["policy"], settings.policies),
            "privileged": each["privileged"],
            "assisted": bool((model or {}).get("assisted_by") or usage.get("assisted")),
            "fallback": bool((model or {}).get("fallback") or usage.get("fallbacks")),
            "normalized": each["normalized"],
            "normalized_ci": list(each["normalized_ci"]) if math.isfinite(each["normalized_ci"][0]) else None,
            "score": each["score"],
            "episodes": each["episodes"],
            "cases": each["cases"],
            "short": settings.episodes < FEWEST_EPISODES,
            "first_seed": settings.seed,
            "failed": each["failed"],
            "played_again": sum(
                task in tasks and name == each["policy"] for task, name, _ in run.played_again
            ),
            "illegal_entries": each["metrics"].get("illegal_entries"),
            **finite_or_none({name: each["metrics"][name] for name in CONDUCT}),
            **{name: usage.get(name) for name in ("decisions", "fallbacks", "forfeits", "cost")},
            "usage": {name: count for name, count in usage.items() if math.isfinite(count)},
            "model": model,
            "run": run.name,
            "supplymind": settings.supplymind,
        }


def check_destination(folder: Path) -> None:
    """Only a board is ever overwritten."""
    page_sign, data_sign = f'<meta name="generator" content="{MARK}">', f'"format": "{MARK}"'
    check_replaceable(folder / PAGE, "a leaderboard", lambda path: page_sign.encode() in path.read_bytes())
    check_replaceable(folder / DATA, "a leaderboard", lambda path: data_sign.encode() in path.read_bytes())


def write_board(board: Json, folder: Path) -> None:
    pages = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pages.filters["across"] = lambda value: round(50 * (1 + min(max(value, -1), 1)), 1)
    page = pages.from_string(Path(__file__).with_name("page.html").read_text("utf-8")).render(
        board, fewest=FEWEST_EPISODES, conduct=CONDUCT, flagships=_flagships()
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(folder / DATA, json.dumps(board, indent=1) + "\n")
        replace_file(folder / PAGE, page.encode(errors="replace") + b"\n")
    except OSError as error:
        raise UsageError(f"cannot write the board in {folder}: {error.strerror}") from None
