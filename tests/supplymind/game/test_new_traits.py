"""The recipe for a new trait in docs/architecture.md changes nothing that exists."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import supplymind
from supplymind.game.rules.state import MOTIVES
from supplymind.game.scenario.behaviours import Behaviours
from tests.supplymind.tables import busy
from tests.test_docs import ROOT

ALL = {name: {} for name in Behaviours.model_fields} | {"turn": {"into": "moody"}}
# The recipe's three steps, for a bluffer that is dearer still. It goes ahead of all other traits.
EDITS = {
    "game/scenario/behaviours.py": ("    nerve: ", "    spite: FactorRange = (0, 0)\n    nerve: "),
    "game/rules/state.py": ("MOTIVES = record(\n", "MOTIVES = record(\n    bluff_spite=REAL,\n"),
    "game/rules/behaviours.py": (
        "    if arm > 0:\n",
        '    level *= 1 + motives["bluff_spite"]\n    if arm > 0:\n',
    ),
}
SURVEY = """
import json, sys
import supplymind

def facts(task):
    env, scenario = supplymind.parallel_env(task), supplymind.load_task(task).scenario
    arrays = env.reset(seed=0)[0]
    views = [env.typed_observation(agent).model_dump_json() for agent in env.agents]
    arrays = [array.tolist() for array in (*arrays.values(), env.state())]
    return scenario.fingerprint(), supplymind.load_task(task).bank is not None, views, arrays

print(json.dumps({
    "tasks": [facts(task) for task in ("scarcity_negotiation", "hidden_motives")],
    "replays": [str(supplymind.Trace.load(path).replay()) for path in sys.argv[1:]],
    "home": supplymind.__file__,
}))
"""
USE = """
import supplymind

def ask(spite):
    plain = {"greed": 1, "offer_share": 1, "bluff": {"markup": 0, "spite": spite}}
    scenario = supplymind.Scenario.parse({
        "rounds": 1, "skus": {"rice": {}}, "roads": [{"between": ["a", "central_depot"], "km": 1}],
        "warehouses": {"a": {"stock": {"rice": 1}, "personality": "plain"}},
        "personalities": {"plain": plain}, "bargaining": {"ask_margin": 0},
        "relationships": {"trust_discount": 0},
    })
    return supplymind.Episode(scenario).observation.offers[0].ask

print([ask(0), ask(1)])
"""


def test_every_trait_of_a_behaviour_has_its_place_in_the_engine():
    traits = [
        trait
        for name, part in ALL.items()
        for trait in busy(personalities={"odd": {name: part}}).personalities["odd"].behaviour_traits()
    ]
    assert sorted(traits) == sorted(MOTIVES.names)


def test_a_behaviour_that_is_added_changes_no_other_draw():
    def drawn(**behaviours):
        world = supplymind.Episode(busy(personalities={"plain": behaviours}), 3).game.world
        return world.characters.tolist(), world.orders.tolist(), world.motives["bluff_markup"][:, 0].tolist()

    assert drawn()[:2] == drawn(bluff={})[:2]
    assert drawn(bluff={}) == drawn(bluff={}, reciprocate={}, turn=ALL["turn"])
    assert len(set(drawn(bluff={})[2])) == 4  # three bluffers and a 0


@pytest.mark.integration
def test_the_recipe_keeps_traces_views_digests_and_banks(tmp_path):
    def survey(folder, code=SURVEY):
        variables = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(folder)}
        command = [sys.executable, "-c", code, *traces]
        return json.loads(subprocess.check_output(command, cwd=folder, env=variables))

    traces = [ROOT / "tests/stored/format_1/supplymind.jsonl", tmp_path / "motives.jsonl"]
    supplymind.Episode("hidden_motives", trace=traces[1]).play("random")
    shutil.copytree(ROOT / "supplymind", tmp_path / "supplymind")
    for name, (old, new) in EDITS.items():
        path = tmp_path / "supplymind" / name
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))

    before, after = survey(ROOT), survey(tmp_path)
    assert after["home"].startswith(str(tmp_path))
    assert after["replays"] == ["None", "None"]
    assert after["tasks"] == before["tasks"]
    assert survey(tmp_path, USE) == [5, 10]
