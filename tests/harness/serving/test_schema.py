"""The OpenAPI schema tells the truth."""

import json
import subprocess
import sys
from urllib.request import urlopen

import pytest

pytestmark = pytest.mark.integration


def test_every_example_works(client, wire):
    paths = client.get("/openapi.json").json()["paths"]
    examples = {
        path: paths[path]["post"]["requestBody"]["content"]["application/json"]["examples"]
        for path in ("/reset", "/sessions", "/step")
    }
    for path in "/reset", "/sessions":
        assert all(client.post(path, json=each["value"]).is_success for each in examples[path].values())
    assert list(examples["/step"]) == ["bare", "wrapped"]
    for example in examples["/step"].values():
        client.post("/reset", json=examples["/reset"]["seeded"]["value"])
        assert wire.complaint(wire.read_step(client.post("/step", json=example["value"]).json())) is None
    assert client.get("/docs").is_success


def schemathesis(address, folder, *options):
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    # A reset in the fresh pool waits for the reference, which is too slow to fuzz.
    with urlopen(f"{address}/openapi.json") as schema:
        document = json.loads(schema.read().replace(b',"fresh"]', b"]"))
    # Which mechanisms and warehouses can be named depends on the episode, which no schema can say.
    if proposal := document["components"]["schemas"].get("Proposal"):
        proposal["properties"]["extras"]["maxProperties"] = 0
        proposal["properties"]["beliefs"]["anyOf"][0]["propertyNames"] = {"enum": ["warehouse_0"]}
    (folder / "openapi.json").write_text(json.dumps(document))
    command += ["openapi.json", "--url", address, "--seed", "1", "--max-examples", "20", *options]
    run = subprocess.run([*command, "--no-color"], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr[-2000:]


def test_schemathesis_finds_no_fault(serve, wire, tmp_path):
    # A request can fit the schema and still be refused, as when the query and the body disagree.
    (tmp_path / "schemathesis.toml").write_text(
        '[checks.positive_data_acceptance]\nexpected-statuses = ["2xx", 404, 409, 413, 429]\n'
        "[checks.negative_data_rejection]\nexpected-statuses = [400, 404, 405, 409, 413, 422, 429]\n"
    )
    schemathesis(serve(wire.environment.name), tmp_path, "--phases", "examples,coverage,fuzzing")


def test_schemathesis_cannot_crash_the_openenv_routes(serve, tmp_path):
    schemathesis(serve("caravan") + "/openenv", tmp_path, "--checks", "not_a_server_error")
