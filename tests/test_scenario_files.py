"""Users' scenario files, for every environment."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from supplymind import ScenarioError, load_task
from supplymind.harness.commands.cli import main
from supplymind.harness.core import registry, scenario_text

ENVIRONMENTS = ("supplymind", "fleetmind", "caravan")
TASKS = [task for name in ENVIRONMENTS for task in registry.environment(name).tasks]
SCHEMAS = {name: scenario_text.file_schema(registry.environment(name)) for name in ENVIRONMENTS}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def printed(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(list(arguments))
        assert not ending.value.code
        return capsys.readouterr().out

    return run


def load(text, name="mine.yaml"):
    Path(name).write_text(text)
    return load_task(name)


def fits(environment, data):
    return jsonschema.Draft202012Validator(SCHEMAS[environment]).is_valid(data)


@pytest.mark.parametrize("name", TASKS)
def test_a_printed_task_is_that_task_and_fits_the_schema(name, printed):
    task = load_task(name)
    for copy in load(printed("scenario", name)), load(printed("scenario", name, "--json"), "mine.json"):
        assert (copy.scenario.fingerprint(), copy.bank) == (task.scenario.fingerprint(), task.bank)
    shipped = task.environment.folder / "scenarios" / f"{name}.yaml"
    for path in shipped, Path("mine.yaml"):
        assert fits(task.environment.name, yaml.safe_load(path.read_text()))


def test_printed_text_stays_text():
    names = ["1e3", "007", "no", "null", "2024-01-05", "é x"]
    scenario = load_task("scarcity_negotiation").scenario
    scenario = scenario.changed(skus={name: {} for name in names}, name="1e3", description="a: b\n\n# c")
    assert load(scenario_text.as_yaml(scenario)).scenario == scenario


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_the_printed_schema_is_one(environment, printed):
    jsonschema.Draft202012Validator.check_schema(json.loads(printed("schema", environment)))


@pytest.mark.parametrize(
    ("environment", "text", "valid"),
    [
        ("supplymind", "{extends: crisis_coalition, budget: {income: 3}, mix: {selfish: null}}", True),
        ("supplymind", "{extends: crisis_coalition, shocks: {surge: {factor: 2}}, $schema: x}", True),
        ("supplymind", "{environment: supplymind, history: {file: orders.csv}}", True),
        ("supplymind", "{environment: supplymind, history: orders.csv}", True),
        ("supplymind", "{environment: supplymind, history: {path: orders.csv}}", False),
        ("supplymind", "{environment: supplymind, rounds: 3}", False),
        ("supplymind", "{extends: crisis_coalition, roads: [{km: 3}]}", False),
        ("supplymind", "{extends: crisis_coalition, shocks: {surge: {factor: -2}}}", False),
        ("fleetmind", "{extends: hard_dispatch, demand: {noise: 2}}", True),
        ("fleetmind", "{extends: hard_dispatch, demand: {noise: -2}}", False),
        ("fleetmind", "{extends: hard_dispatch, format_version: 99}", False),
        ("caravan", "{extends: task_expert, briefs: {solo: null}}", True),
        ("caravan", "{environment: caravan, items: [sofa, {id: fridge, weight_kg: 9}]}", True),
        ("caravan", "{extends: task_easy, grid_width: 101}", False),
        ("caravan", "{extends: task_eazy}", False),
    ],
)
def test_the_schema_and_the_loader_agree(environment, text, valid):
    Path("orders.csv").write_text("round,warehouse,sku,units\n1,a,rice,3\n")
    assert fits(environment, yaml.safe_load(text)) == valid
    if valid:
        load(text)
    else:
        with pytest.raises(ScenarioError):
            load(text)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (
            "skus:\n  fresh_milk:\n    vlaue: 3",
            "line 4: skus.fresh_milk.vlaue: unknown field. Did you mean 'value'",
        ),
        ("rounds: true", "line 2: rounds: Input should be a number"),
        ("supply: {share_of_demand: false}", "line 2: supply.share_of_demand: Input should be a number"),
        ("personalities: {selfish: {keep: false}}", "line 2: personalities.selfish.keep: Input should be a"),
        ("ROUNDS: 3", "line 2: ROUNDS: unknown field. Did you mean 'rounds'"),
        ("histroy: a.csv", "line 2: histroy: unknown field. Did you mean 'history'"),
        ("roads:\n- {between: [a, b], kms: 1}", r"line 3: roads\[0\].kms: unknown field. Did you mean 'km'"),
        ("budget:\n  income: -1", "line 3: budget.income: .* greater than or equal to 0"),
        ("budget:\n  income: 1,5", "line 3: budget.income: .*without commas"),
        ("budget: {income: 1,5}", "line 2: budget.5: .*without commas"),
        ("skus: {a/b: {}}", "line 2: skus.a/b.*: a name has up to 64 letters"),
        ("budget:", "line 2: budget: has no value"),
        ("rounds: 3\nrounds: 4", "line 3: 'rounds' is given twice"),
        ("\nmix: {selfsh: 1}", "line 3: mix: unknown personality 'selfsh'. Did you mean 'selfish'"),
        ("environment: caravan", "line 2: environment: it extends a task of supplymind"),
        ("history: none.csv", "line 2: history: none.csv: No such file"),
    ],
)
def test_a_fault_is_given_with_its_file_its_place_and_a_way_out(lines, message):
    with pytest.raises(ScenarioError, match=f"^mine.yaml: {message}"):
        load(f"extends: crisis_coalition\n{lines}")


def test_so_it_is_in_json_and_in_the_other_environments():
    with pytest.raises(ScenarioError, match=r"line 2: demand.nosie: unknown field. Did you mean 'noise'"):
        load('{"extends": "easy_dispatch",\n"demand": {"nosie": 1}}', "mine.json")
    with pytest.raises(ScenarioError, match=r"line 4: demand.nosie"):
        load('```json\n// quiet\n{"extends": "easy_dispatch",\n"demand": {"nosie": 1},}\n```', "mine.json")
    with pytest.raises(ScenarioError, match=r"line 3: items\[1\].widht: unknown field. Did you mean 'width'"):
        load("extends: task_easy\nitems: [sofa,\n  {id: fridge, widht: 2}]")
    with pytest.raises(ScenarioError, match=r"line 1: extend: unknown field. Did you mean 'extends'"):
        load("extend: task_easy")


def test_a_python_call_changes_what_a_file_does():
    in_file = load("extends: hard_dispatch\ndemand: {noise: 2}").scenario
    base = load_task("hard_dispatch").scenario
    assert base.changed(name="mine", demand={"noise": 2}) == in_file
    assert in_file.demand.model_dump() == base.demand.model_dump() | {"noise": 2}


@pytest.mark.parametrize(
    ("task", "changes", "meant"),
    [
        ("scarcity_negotiation", "skus: {fresh_mlik: {value: 9}}", "fresh_milk"),
        ("scarcity_negotiation", "skus: {Fresh Milk: {value: 9, demand: 3}}", "fresh_milk"),
        ("scarcity_negotiation", "skus: {insulin: {value: 9}}", "insulin_pack"),
        ("scarcity_negotiation", "skus: {fresh_mlik: null}", "fresh_milk"),
        ("scarcity_negotiation", "personalities: {selfsh: {greed: 2}}", "selfish"),
        ("scarcity_negotiation", "warehouses: {warehose_1: {size: 2}}", "warehouse_1"),
        ("scarcity_negotiation", "warehouses: {warehouse_1: {demand: {fresh_mlik: 2}}}", "fresh_milk"),
        ("scarcity_negotiation", "mix: {selfsh: 2}", "selfish"),
        ("hidden_motives", "personalities: {hagler: {greed: 2}}", "haggler"),
        ("hidden_motives", "personalities: {selfsh: {greed: 2}}", "selfish"),
    ],
)
def test_a_misspelt_name_is_refused_with_the_one_that_was_meant(tmp_path, task, changes, meant):
    (tmp_path / "mine.yaml").write_text(f"extends: {task}\n{changes}\n")
    with pytest.raises(ScenarioError, match=f"line 2: .*id you mean '{meant}'"):
        load_task(tmp_path / "mine.yaml")


@pytest.mark.parametrize(
    ("field", "name", "entry", "more"),
    [
        ("skus", "bandages", {"demand": 1}, {}),
        ("skus", "fresh_fish", {"value": 12, "demand": 1}, {}),
        ("skus", "fresh_milk_uht", {"demand": 1}, {}),
        ("skus", "fresh_silk", {"value": 12, "book_price": 6, "demand": 1}, {}),
        ("personalities", "unselfish", {"greed": 0}, {}),
        ("personalities", "elfish", {"greed": 0}, {"mix": {"elfish": 1}}),
    ],
)
def test_a_new_entry_is_added(field, name, entry, more):
    base = load_task("scarcity_negotiation").scenario
    changed = base.changed(**{field: {name: entry}}, **more)
    assert list(getattr(changed, field)) == [*getattr(base, field), name]
