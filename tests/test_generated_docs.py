"""The generated reference is whole and up to date."""

import re
import runpy

import pytest
from pydantic import BaseModel

import caravan
import fleetmind
import supplymind
from tests.test_docs import ROOT


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(ROOT / "docs" / "generate.py"))


def test_every_field_has_a_meaning_and_every_meaning_a_field(generator):
    _, faults = generator["generate"]()
    assert faults == [], "mend docs/meanings"


def test_the_pages_are_up_to_date(generator):
    pages, _ = generator["generate"]()
    stored = {
        page.name: page.read_text(encoding="utf-8") for page in (ROOT / "docs" / "generated").glob("*.md")
    }
    stale = [name for name in pages | stored if pages.get(name) != stored.get(name)]
    assert stale == [], "run: make reference"


@pytest.mark.parametrize(
    ("page", "model"),
    [
        ("observations", supplymind.Observation),
        ("observations", supplymind.WarehouseObservation),
        ("observations", supplymind.DepotObservation),
        ("actions", supplymind.Proposal),
        ("scenarios", supplymind.Scenario),
        *(("fleetmind", each) for each in (fleetmind.Observation, fleetmind.Dispatch, fleetmind.Scenario)),
        *(("caravan", each) for each in (caravan.Observation, caravan.Placement, caravan.Scenario)),
    ],
)
def test_a_page_has_every_field_of_the_json_schema(page, model):
    text = (ROOT / "docs" / "generated" / f"{page}.md").read_text(encoding="utf-8")
    schema = model.model_json_schema()
    names = {
        name for part in (schema, *schema.get("$defs", {}).values()) for name in part.get("properties", ())
    }
    assert names <= set(re.findall(r"^\| `(\w+)` \| \S", text, re.MULTILINE))


def test_a_nested_field_without_a_meaning_or_a_unit_is_found(generator, tmp_path):
    class Inner(BaseModel):
        count: int
        label: str

    class Outer(BaseModel):
        parts: dict[str, list[Inner]] | None

    (tmp_path / "page.toml").write_text(
        '[Outer]\nparts = "All."\ngone = "Old."\n[Inner]\ncount = "How many."'
    )
    meanings = generator["Meanings"](tmp_path)
    assert "Found at `parts[name][i]`." in generator["fields_page"](meanings, "page", {Outer: ""})
    assert meanings.faults() == [
        "page.toml: [Inner] count needs a meaning, and a unit if it is a number",
        "page.toml: [Inner] label has no meaning",
        "page.toml: [Outer] gone is not in the code",
    ]
