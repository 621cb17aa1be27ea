"""No control or bidirectional character of a user's text reaches the terminal."""

import json
import unicodedata
from contextlib import suppress

import pytest

from supplymind import load_task
from supplymind.harness.commands.cli import main

HOSTILE = "a\u202eb\x1b[2Jc\u2067d\x9be\u200f"


@pytest.mark.parametrize(
    "arguments",
    [
        "scenario mine.json",
        "scenario mine.json --json",
        "scenario wrong.json",
        "run mine.json --trace t.jsonl",
        "eval mine.json --policy noop --episodes 1 --workers 1",
        "eval mine.json --policy noop --episodes 1 --workers 1 --json",
        "history orders.csv",
        "history orders.csv --set accept=names",
        f"history {HOSTILE}.csv",
        f"replay {HOSTILE}",
    ],
    ids=ascii,
)
def test_it_is_shown_as_plain_text(arguments, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fields = {"extends": "easy_dispatch", "name": HOSTILE, "description": HOSTILE}
    (tmp_path / "mine.json").write_text(json.dumps(fields))
    (tmp_path / "wrong.json").write_text(json.dumps(fields | {HOSTILE: 1}))
    (tmp_path / "orders.csv").write_text(f"date,warehouse,sku,units,{HOSTILE}\n2025-01-01,{HOSTILE},tea,1,x")
    with suppress(SystemExit):
        main(arguments.split(" "))
    shown = "".join(capsys.readouterr())
    assert "2J" in shown
    assert not [sign for sign in shown if sign not in "\r\n" and unicodedata.category(sign) in ("Cc", "Cf")]
    if arguments == "scenario mine.json":
        (tmp_path / "again.yaml").write_text(shown)
        assert load_task("again.yaml").scenario.name == HOSTILE
