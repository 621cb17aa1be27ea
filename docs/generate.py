"""Writes the pages of docs/generated from the code: make reference

Names, types, defaults and limits come from the code. What a field means comes from docs/meanings/PAGE.toml,
since the models' own descriptions go into prompts. There, each model has a table, and each field a line:

    phase = "What it means."
    units = ["its unit", "What it means."]      # a number needs a unit
    loan_rounds = { see = "scenarios.Drivers.loan_rounds" }      # the same as another field
"""

import inspect
import json
import re
import sys
import tomllib
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

import caravan
import fleetmind
import supplymind
from caravan.scenario import CATALOGUE
from supplymind import analysis
from supplymind.audit.exploits import EXPLOITS, TALK_EXPLOITS
from supplymind.game.scenario.personalities import PRESETS, Personality
from supplymind.game.views import typed, typed_actions
from supplymind.harness.commands.cli import PLUGIN_HELP
from supplymind.harness.core import registry
from supplymind.harness.core.models import Settings
from supplymind.history.source import History
from supplymind_agents.learning.seats import seat_for, usual_design
from supplymind_agents.llm.settings import Options
from supplymind_agents.planning.variants import FORMS, VARIANTS

DOCS = Path(__file__).parent
NOTICE = "<!-- Written by docs/generate.py from the code and docs/meanings: make reference -->"
PUBLIC_MODULES = (
    "supplymind",
    "supplymind.analysis",
    "supplymind.testing",
    "supplymind.harness",
    "supplymind_agents.planning",
    "supplymind_agents.search",
    "supplymind_agents.llm",
    "supplymind_agents.learning",
)
MADE_FOR_YOU = ("Diagnosis", "Market", "Results", "SiteValues", "Trace", "Training")  # by no call of yours
TYPE_NAMES = {int: "integer", float: "number", str: "text", bool: "true or false", Any: "anything"}
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}

Model = type[BaseModel]


class Meanings:
    """Looks meanings up, and notes those that are missing and those that nothing asked for."""

    def __init__(self, folder: Path = DOCS / "meanings") -> None:
        self.files = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in folder.glob("*.toml")}
        self.asked: set[str] = set()
        self.missing: list[str] = []

    def find(self, page: str, tables: Iterable[str], name: str, needs_unit: bool = False) -> tuple[str, str]:
        """The unit and the meaning, from the first of the tables that has the name."""
        tables = list(tables)
        table = next((each for each in tables if name in self.files[page].get(each, {})), None)
        if table is None:
            self.missing.append(f"{page}.toml: [{tables[0]}] {name} has no meaning")
            return "", ""
        self.asked.add(f"{page}.toml: [{table}] {name}")
        entry = self.files[page][table][name]
        if isinstance(entry, dict):
            page, table, name = entry["see"].split(".")
            return self.find(page, [table], name, needs_unit)
        unit, meaning = entry if isinstance(entry, list) else ("", entry)
        if not meaning or (needs_unit and not unit):
            self.missing.append(
                f"{page}.toml: [{table}] {name} needs a meaning, and a unit if it is a number"
            )
        return unit, meaning

    def about(self, page: str, table: str | None = None) -> str:
        """The text above a table, or at the top of a page."""
        return (self.files[page].get(table, {}) if table else self.files[page]).get("_about", "").strip()

    def faults(self) -> list[str]:
        given = [
            f"{page}.toml: [{table}] {name}"
            for page, tables in self.files.items()
            for table, entries in tables.items()
            if table != "_about"
            for name in entries
            if name != "_about"
        ]
        return self.missing + [f"{each} is not in the code" for each in given if each not in self.asked]


def table(rows: list[dict[str, str]]) -> str:
    """Without the columns that are empty throughout."""
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [columns, ["---"] * len(columns)]
    lines += [[row[name].replace("|", "\\|") for name in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def code(value: Any) -> str:
    return f"`{json.dumps(to_jsonable_python(value), ensure_ascii=False)}`"


def shown(value: Any) -> str:
    """A number, or a range of them."""
    if isinstance(value, tuple):
        return " to ".join(dict.fromkeys(map(shown, value)))
    return f"{value:,.10g}" if isinstance(value, int | float) else f"`{value}`"


# Fields of models


def is_model(kind: Any) -> bool:
    return inspect.isclass(kind) and get_origin(kind) is None and issubclass(kind, BaseModel)


def plural(name: str) -> str:
    return re.sub(r"^(integer|number|text|list|pair|mapping)\b", r"\1s", name)


def type_name(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return type_name(parts[0])
    if origin in (Union, UnionType):
        return " or ".join("null" if part is NoneType else type_name(part) for part in parts)
    if origin is Literal:
        return ", ".join(f"`{part}`" if isinstance(part, str) else code(part) for part in parts)
    if origin is dict:
        return f"mapping to {plural(type_name(parts[1]))}"
    if origin is tuple and parts[-1] is not ...:
        return f"pair of {plural(type_name(parts[0]))}"
    if origin in (list, tuple):
        return f"list of {plural(type_name(parts[0]))}"
    if is_model(kind):
        return f"[{kind.__name__}](#{kind.__name__.lower()})"
    return TYPE_NAMES.get(kind) or {"JsonValue": "anything"}.get(kind.__name__, kind.__name__)


def leaves(kind: Any, path: str = "") -> Iterator[tuple[Any, str, list[Any]]]:
    """The plain types and models within a type, each with the way to it and its constraints."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        notes = [note for part in parts[1:] for note in getattr(part, "metadata", [part])]
        yield from ((leaf, way, [*inner, *notes]) for leaf, way, inner in leaves(parts[0], path))
    elif origin in (Union, UnionType):
        yield from (leaf for part in parts for leaf in leaves(part, path))
    elif origin is dict:
        yield from leaves(parts[1], path + "[name]")
    elif origin in (list, tuple):
        yield from leaves(parts[0], path + "[i]")
    else:
        yield kind, path, []


def limits(field: FieldInfo) -> str:
    notes = [*(note for *_, inner in leaves(field.annotation) for note in inner), *field.metadata]
    bounds = {name: getattr(note, name) for note in notes for name in BOUNDS if hasattr(note, name)}
    if bounds.keys() == {"ge", "le"}:
        return shown((bounds["ge"], bounds["le"]))
    longest = [f"length ≤ {note.max_length:,}" for note in field.metadata if hasattr(note, "max_length")]
    return ", ".join(
        [*(f"{BOUNDS[name]} {shown(bounds[name])}" for name in BOUNDS if name in bounds), *longest]
    )


def default_of(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True, validated_data={})
    is_nested = isinstance(value, dict) and any(isinstance(each, BaseModel) for each in value.values())
    if isinstance(value, BaseModel) and value.model_fields_set:
        return code(value)
    return "" if isinstance(value, BaseModel) or is_nested else code(value)


def reachable(roots: Mapping[Model, str]) -> dict[Model, list[str]]:
    """Every model at or below the roots, depth first, with the places in which it is found."""
    places: dict[Model, list[str]] = {}

    def visit(model: Model, path: str) -> None:
        is_new = model not in places
        known = places.setdefault(model, [])
        if path and path not in known:
            known.append(path)
        for name, field in model.model_fields.items() if is_new else ():
            for leaf, way, _ in leaves(field.annotation):
                if is_model(leaf):
                    visit(leaf, f"{path}.{name}{way}".lstrip("."))

    for root, path in roots.items():
        visit(root, path)
    first = [root for root, path in roots.items() if not path]
    return {model: places[model] for model in (*first, *places)}


def field_rows(
    meanings: Meanings, page: str, model: Model, leave_out: Iterable[str]
) -> Iterator[dict[str, str]]:
    is_given = issubclass(model, Settings | typed_actions.Action)
    for name, field in model.model_fields.items():
        if name in leave_out:
            continue
        is_number = any(leaf in (int, float) for leaf, *_ in leaves(field.annotation))
        unit, meaning = meanings.find(page, (each.__name__ for each in model.__mro__), name, is_number)
        yield {
            "field": f"`{name}`",
            "variable": f"`LLM_{name.upper()}`" if model is Options else "",
            "meaning": meaning,
            "unit": unit,
            "type": ", ".join(filter(None, [type_name(field.annotation), limits(field) if is_given else ""])),
            "default": default_of(field) if is_given else "",
        }


def fields_page(
    meanings: Meanings, page: str, roots: Mapping[Model, str], shared: Model | None = None
) -> str:
    """A section for each model. The fields of `shared` are not repeated in the models that inherit them."""
    parts = [meanings.about(page)]
    for model, places in reachable(roots).items():
        inherited = shared.model_fields if shared and shared in model.__mro__[1:] else ()
        where = f"Found at {' and '.join(f'`{place}`' for place in places)}." if places else ""
        parts += [f"## {model.__name__}", f"{where} {meanings.about(page, model.__name__)}".strip()]
        parts.append(table(list(field_rows(meanings, page, model, inherited))))
    return "\n\n".join(filter(None, parts))


# Tasks, and their audit


def task_row(task: Any) -> dict[str, str]:
    scenario, sizes = task.scenario, task.environment.bank_sizes(task.scenario)
    is_network = isinstance(scenario, supplymind.Scenario)
    rounds = scenario.rounds if is_network else getattr(scenario, "total_rounds", None) or scenario.max_steps
    return {
        "task": f"`{task.name}`" + (" (default)" if task.name == task.environment.default_task else ""),
        "description": scenario.description,
        "warehouses": str(len(scenario.warehouses)) if is_network else "",
        "SKUs": str(len(scenario.skus)) if is_network else "",
        "zones": str(len(getattr(scenario, "zones", ())) or ""),
        "couriers": str(getattr(scenario, "total_couriers", "")),
        "moves a round": str(getattr(scenario, "max_repositions_per_round", "")),
        "rounds": str(rounds),
        "`eval` cases": str(sizes[0] or "endless"),
        "`test` cases": str(sizes[1]),
    }


def personality_rows(personalities: Mapping[str, Personality], talk: bool = False) -> list[dict[str, str]]:
    return [
        {
            "personality": f"`{name}`",
            **{
                f"`{trait}`": shown(getattr(each, trait))
                for trait in ("greed", "inflation", "joins", "leaves")
            },
            **({"`candour`": shown(each.manner.candour)} if talk else {}),
            "behaviours": ", ".join(f"`{behaviour}`" for behaviour in each.behaviours()),
        }
        for name, each in personalities.items()
    ]


def tasks_page(meanings: Meanings) -> str:
    parts = [meanings.about("tasks")]
    for name in ("supplymind", "fleetmind", "caravan"):
        environment = registry.find("environments", name)
        parts += [f"## The tasks of `{name}`"]
        parts += [table([task_row(supplymind.load_task(task)) for task in environment.tasks])]
        for suite, tasks in environment.suites.items():
            parts.append(f"The suite `{suite}` is {', '.join(f'`{task}`' for task in tasks)}.")
    parts += ["## Personalities", meanings.about("tasks", "personalities"), table(personality_rows(PRESETS))]
    environment = registry.find("environments", "supplymind")
    in_suites = {task for tasks in environment.suites.values() for task in tasks}
    for task in environment.tasks:
        scenario = supplymind.load_task(task).scenario
        own = {name: each for name, each in scenario.personalities.items() if name not in PRESETS}
        if own and task not in in_suites:
            parts += [f"### In `{task}`", table(personality_rows(own, scenario.switches.messages))]
            if scenario.switches.pools:
                parts.append(meanings.about("tasks", "pools"))
    parts += ["## Caravan's catalogue"]
    items = CATALOGUE.values()
    parts += [table([{f"`{name}`": shown(value) for name, value in item} for item in items])]
    for task in registry.find("environments", "caravan").tasks:
        scenario = supplymind.load_task(task).scenario
        names = ", ".join(f"`{item.id}`" for item in scenario.items)
        parts.append(f"`{task}` has the items {names}. Its score is {scenario.scoring.formula()}.")
    return "\n\n".join(parts)


def audit_page(meanings: Meanings) -> str:
    variants = [
        {"variant": f"`{name}`", "how it differs": meanings.find("audit", ["variants"], name)[1]}
        for name in VARIANTS
        if name not in FORMS
    ]
    attempts = [
        {"attempt": f"`{name}`", "what it does": docstring(attempt)}
        for name, attempt in (EXPLOITS | TALK_EXPLOITS).items()
    ]
    parts = [meanings.about("audit"), "## Variants", meanings.about("audit", "variants"), table(variants)]
    parts += [meanings.about("audit", "worlds"), "## Attempts at farming", meanings.about("audit", "farming")]
    return "\n\n".join([*parts, table(attempts)])


# Commands


def hyperparameters() -> str:
    network, fleet, floor = (
        supplymind.load_task(task).scenario for task in ("scarcity_negotiation", "easy_dispatch", "task_easy")
    )
    seats = {
        "orchestrator": seat_for(network),
        "warehouse, depot": seat_for(network, usual_design("supplymind", "warehouse")),
        "Fleetmind": seat_for(fleet),
        "Caravan": seat_for(floor),
    }
    rows = {name: {"hyper-parameter": f"`{name}`"} for name, _ in seats["orchestrator"].params}
    for role, seat in seats.items():
        for name, value in seat.params:
            rows[name][role] = ", or ".join(
                map(shown, dict.fromkeys([value, seat.fine_tuning.get(name, value)]))
            )
    return table(list(rows.values()))


def commands_page(meanings: Meanings) -> str:
    parts = [meanings.about("commands"), PLUGIN_HELP]
    for name, point in sorted(registry.plugins("commands").items()):
        app = typer.Typer(add_completion=False)
        app.command(name)(point.load())
        command, usage, rows = typer.main.get_command(app), [f"supplymind {name}"], []
        for each in command.params:
            label = " ".join(filter(None, [", ".join([*each.opts, *each.secondary_opts]), each.metavar]))
            if not each.opts[0].startswith("-"):
                label = (each.metavar or each.name.upper()) + ("..." if each.nargs == -1 else "")
                usage.append(label if each.required else f"[{label}]")
            if not each.help:
                meanings.missing.append(f"supplymind {name} {label} has no help")
            default = "" if each.default is None or each.default is False else f"`{each.default}`"
            rows.append(
                {
                    "argument": f"`{label}`",
                    "meaning": each.help or "",
                    "default": "required" if each.required else default,
                }
            )
        parts += [f"## {name}", command.help, f"```sh\n{' '.join(usage)} [OPTIONS]\n```", table(rows)]
        if name == "train":
            parts += [meanings.about("commands", name), hyperparameters()]
    return "\n\n".join(parts)


# Python


def signature(thing: Any) -> str:
    """Without annotations, whose text differs between versions of Python."""
    plain = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(thing).parameters.values()
        if each.name not in ("self", "cls")
    ]
    return re.sub(r"=<.*?>(?=, |\)$)", "=...", str(inspect.Signature(plain)))


def docstring(thing: Any) -> str:
    """With each indented `name: text` under `Args:` as an item of a list."""
    text = inspect.cleandoc(thing.__doc__ or "").replace("Args:\n", "")
    return re.sub(r"^    (?:\*\*)?(\w+): ", r"- `\1`: ", text, flags=re.MULTILINE).replace(
        "\n        ", "\n  "
    )


def member_rows(meanings: Meanings, owner: type) -> Iterator[dict[str, str]]:
    """Those that the meanings list, as the others are internal."""
    sources = "".join(
        inspect.getsource(each) for each in owner.__mro__ if each.__module__.startswith("supplymind")
    )
    for name in meanings.files["python"].get(owner.__name__, {}):
        member = getattr(owner, name, None)
        if member is not None or re.search(rf"self\.{name}\b|^    {name}\b", sources, re.MULTILINE):
            label = name + (
                signature(member) if inspect.isfunction(member) or inspect.ismethod(member) else ""
            )
            yield {"member": f"`{label}`", "meaning": meanings.find("python", [owner.__name__], name)[1]}


def python_page(meanings: Meanings) -> str:
    parts = [meanings.about("python")]
    for module in map(import_module, PUBLIC_MODULES):
        parts.append(f"## Module `{module.__name__}`")
        for name in sorted(module.__all__, key=str.lower):
            thing = getattr(module, name)
            if inspect.ismodule(thing):
                continue
            is_code = inspect.isclass(thing) or inspect.isfunction(thing)
            text = docstring(thing) if is_code else ""
            if name in meanings.files["python"].get(module.__name__, {}) or not text:
                text = meanings.find("python", [module.__name__], name)[1]
            parts.append(f"### {name}")
            is_error = inspect.isclass(thing) and issubclass(thing, BaseException)
            if is_code and not is_model(thing) and not is_error and name not in MADE_FOR_YOU:
                parts.append(f"`{name}{signature(thing)}`")
            parts.append(text)
            if (
                inspect.isclass(thing)
                and module.__name__ != "supplymind.harness"
                and (rows := list(member_rows(meanings, thing)))
            ):
                parts.append(table(rows))
    return "\n\n".join(parts)


# The tables of supplymind.analysis


def analysis_tables() -> Iterator[tuple[str, str, Any]]:
    """Each one's name, docstring and DataFrame, from an episode that is as short as can be."""
    talks, plain = (
        supplymind.Episode(supplymind.load_task(task).scenario.changed(rounds=2), pool="train", trace=True)
        for task in ("open_bargaining", "cooperative_restock")
    )
    talks.play("reactive"), plain.play("reactive")
    for name in sorted(analysis.__all__):
        function = getattr(analysis, name)
        if inspect.isfunction(function) and "DataFrame" in str(function.__annotations__["return"]):
            yield name, docstring(function), function(talks)
    values, diagnosis = analysis.shapley(plain), analysis.diagnose(plain, versus="noop")
    for name in ("sites", "groups"):
        yield f"shapley.{name}", "", getattr(values, name)
    for name in ("welfare", "skills", "missed"):
        yield f"diagnose.{name}", "", getattr(diagnosis, name)


def tables_page(meanings: Meanings) -> str:
    labels = list(meanings.files["tables"]["labels"])

    def rows(tables: list[str], columns: Iterable[str]) -> str:
        return table(
            [{"column": f"`{name}`", "meaning": meanings.find("tables", tables, name)[1]} for name in columns]
        )

    parts = [meanings.about("tables"), rows(["labels"], labels)]
    for name, text, frame in analysis_tables():
        columns = [column for column in frame.columns if column not in labels]
        parts += [f"## {name}", text or meanings.about("tables", name), rows([name, "common"], columns)]
    return "\n\n".join(parts)


@cache
def generate() -> tuple[dict[str, str], list[str]]:
    """The pages by name, and what is wrong with the meanings."""
    meanings = Meanings()
    views = (typed.PublicView, typed.Observation, typed.WarehouseObservation, typed.DepotObservation)
    actions = (typed_actions.Proposal, typed_actions.WarehouseAction, typed_actions.DepotAction)
    roots: dict[str, Mapping[Model, str]] = {
        "observations": dict.fromkeys(views, ""),
        "actions": dict.fromkeys(actions, ""),
        "scenarios": {supplymind.Scenario: "", History: "history"},
        "fleetmind": dict.fromkeys((fleetmind.Observation, fleetmind.Dispatch, fleetmind.Scenario), ""),
        "caravan": dict.fromkeys((caravan.Observation, caravan.Placement, caravan.Scenario), ""),
        "llm": {Options: ""},
    }
    pages = {page: fields_page(meanings, page, roots[page], typed.PublicView) for page in roots}
    with warnings.catch_warnings(action="ignore"):
        pages["tables"] = tables_page(meanings)
    pages |= {
        "tasks": tasks_page(meanings),
        "audit": audit_page(meanings),
        "commands": commands_page(meanings),
        "python": python_page(meanings),
    }
    return {f"{page}.md": f"{NOTICE}\n\n{text}\n" for page, text in pages.items()}, meanings.faults()


if __name__ == "__main__":
    written, faults = generate()
    for file, content in written.items():
        (DOCS / "generated" / file).write_text(content, encoding="utf-8")
    sys.exit("\n".join(faults) or None)
