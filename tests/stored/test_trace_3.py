"""A trace of version 3, with a Python personality and a mechanism. Never write it anew."""

from pathlib import Path

import supplymind


def test_it_replays_and_knows_who_played_without_the_policies():
    trace = supplymind.Trace.load(Path(__file__).with_name("format_3") / "personalities.jsonl.gz")
    assert trace.header["format_version"] == 3 and trace.finished and trace.replay() is None
    first = trace.rounds[0]
    assert (trace.partners, first["personality_policies"]) == (
        {"warehouse_1": "liar"},
        {"warehouse_0": "miser"},
    )
    assert [turn["policy"] for turn in (*first["turns"], first)] == ["opener", "closer"]
    deals = supplymind.analysis.proposals(trace).query("kind == 'transfer' and round == 0")
    priced = deals.groupby("personality")["reservation_price"].count()
    assert priced.to_dict() == {"liar": 2, "own": 0}
