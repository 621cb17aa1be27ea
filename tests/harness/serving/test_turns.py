"""A round of several turns over HTTP."""

import jsonschema
import pytest

from supplymind import Episode

pytestmark = pytest.mark.integration


def test_a_bargain_over_http_is_the_typed_one(connect):
    client, episode = connect("supplymind"), Episode("open_bargaining", 0)
    client.post("/reset", json={"task_id": "open_bargaining", "seed": 0})
    components = client.get("/openapi.json").json()["components"]
    schema = {"$ref": "#/components/schemas/Proposal", "components": components}
    deal = {"from_warehouse": "warehouse_0", "to_warehouse": "warehouse_1", "sku": "rice_bag_5kg", "units": 1}
    opening = {
        "inventory_transfers": [deal | {"compensation": 1.5, "promise": {"help": 2, "due": 3}}],
        "messages": [{"to": ["all"], "text": "<b>hello</b>"}, {"to": [], "text": "nobody"}],
        "keep_talking": True,
    }
    for action, turn in ((opening, 1), ({}, 0)):
        jsonschema.validate(action, schema)
        seen = client.post("/step", json=action).json()["observation"]
        assert seen == episode.step(action).observation.model_dump(mode="json")
        assert seen["talks"]["turn"] == turn
