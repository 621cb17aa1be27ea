"""A trace of version 2, with turns and an open seat, which later releases must open. Never write it anew."""

from pathlib import Path

import supplymind


def test_a_trace_with_turns_replays():
    trace = supplymind.Trace.load(Path(__file__).with_name("format_2") / "open_bargaining.jsonl.gz")
    assert trace.header["format_version"] == 2 and trace.finished and trace.replay() is None
    assert any("partner_actions" in turn for line in trace.rounds for turn in line.get("turns", []))


def test_a_models_trace_in_a_warehouse_keeps_its_line_up_and_prompts():
    trace = supplymind.Trace.load(Path(__file__).with_name("format_2") / "model_in_a_warehouse.jsonl.gz")
    assert (trace.seat, trace.partners["central_orchestrator"], trace.replay()) == ("north", "adaptive", None)
    assert len(trace.exchanges) == 3 * 2  # it publishes and answers in each round
    assert all(each["sent"][0]["content"].startswith("You are north") for each in trace.exchanges)
