"""The recipe for a new kind of entry in docs/architecture.md touches six files, and the rest follows."""

import json
import os
import shutil
import subprocess
import sys

from tests.test_docs import ROOT

# For each file: some text, and what goes in before it. A write-off has a site throw stock away.
EDITS = {
    "rules/codes.py": {"\n\nDEALS = ": "    WRITE_OFF = 10\n"},
    "views/typed_actions.py": {
        '    "message",\n': '    "write_off",\n',
        "class Proposal(": "class WriteOff(Action):\n    site: Id\n    sku: Id\n    units: Whole\n\n\n",
        "    keep_talking: ": "    write_offs: list[WriteOff] = Field([], exclude_if=not_)\n",
    },
    "views/kinds.py": {
        "    Kind.MESSAGE: ": """    Kind.WRITE_OFF: EntryKind(
        "had {source} write off {goods}", models.WriteOff, {"source": "site", **_GOODS}, ("target",)
    ),
"""
    },
    "rules/proposals.py": {
        "    return _reserve_deal(board, entry)\n": """    if entry["kind"] == Kind.WRITE_OFF:
        signal = board.signals[entry["source"], entry["good"]]
        if entry["units"] > signal["units_left"]:
            return Reason.OVER_STOCK
        signal["units_left"] -= entry["units"]
        return Reason.NONE
"""
    },
    "rules/deals.py": {
        "@rule\ndef pay(": """from supplymind.game.rules.stock import take_from_oldest


@rule
def write_off(world: World) -> None:
    for entry in world.entries[: world.clock["entries"]]:
        if entry["kind"] == Kind.WRITE_OFF and entry["status"] == Status.PENDING:
            entry["status"], left = Status.ACCEPTED, entry["units"]
            while left > 0:
                left -= take_from_oldest(world, entry["source"], entry["good"], left)


"""
    },
    "round.py": {"    deals.move_goods(world)\n": "    deals.write_off(world)\n"},
}
USE = """
import json, supplymind
from supplymind_agents.llm.briefings import briefing_for
from tests.supplymind.tables import plain
from tests.supplymind.talks import quiet

for build in (plain, quiet):
    episode = supplymind.Episode(build({"a": 5}), trace=True)
    seen = episode.step({"write_offs": [{"site": "a", "sku": "rice", "units": 3}] * 2}).observation
    briefing, trace = briefing_for(seen), episode.trace
    texts = episode.render(), briefing.situation(), trace.report().html
    print(json.dumps([
        seen.warehouses["a"].stock["rice"].units,
        [entry.reason or entry.status for entry in seen.feedback.answers],
        ["had a write off 3 rice" in text for text in texts],
        "write_offs" in briefing.rules(),
        trace.replay(),
    ]))
"""


def test_a_new_kind_is_played_recorded_replayed_and_put_into_words(tmp_path):
    assert len(EDITS) <= 6
    shutil.copytree(ROOT / "supplymind", tmp_path / "supplymind")
    for name, edits in EDITS.items():
        path = tmp_path / "supplymind" / "game" / name
        text = path.read_text(encoding="utf-8")
        for place, added in edits.items():
            assert text.count(place) == 1, (name, place)
            text = text.replace(place, added + place)
        path.write_text(text, encoding="utf-8")

    paths = os.pathsep.join(map(str, (tmp_path, ROOT)))
    variables = os.environ | {"SUPPLYMIND_COMPILE": "never", "PYTHONPATH": paths}
    printed = subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, env=variables)
    expected = [2, ["accepted", "over_stock"], [True] * 3, True, None]
    assert list(map(json.loads, printed.splitlines())) == [expected] * 2
