"""A message in a terminal."""

import json

import pytest

from supplymind import Episode

FORGERY = "[bold red]ok[/]\x1b[2J\r\nRound 9: reward +999\u2028\u202e :smile:"
POLICY = f"""
def act(seen):
    text = {FORGERY!a}
    return {{"messages": [{{"to": ["all"], "text": text}}, {{"text": text}}], "keep_talking": True}}
"""


def test_render_quotes_a_message_on_one_line():
    def rendered(text):
        episode = Episode("open_bargaining", pool="train")
        episode.step({"messages": [{"to": ["all"], "text": text}, {"text": text}], "keep_talking": True})
        return episode.render()

    plain, forged = rendered("hello"), rendered(FORGERY)
    assert plain.count("'hello'") == 2  # the delivered one, and the one to nobody
    assert forged == plain.replace("'hello'", repr(FORGERY))
    assert all(line.isprintable() for line in forged.split("\n"))


@pytest.mark.integration  # its grade plays the reference
def test_run_tells_each_round_once_with_its_messages_as_text(command, tmp_path):
    scenario, policy = tmp_path / "short.json", tmp_path / "talker.py"
    scenario.write_text(
        json.dumps({"format_version": 1, "extends": "open_bargaining", "name": "short", "rounds": 2})
    )
    policy.write_text(POLICY)
    lines = command("run", str(scenario), "--policy", f"{policy}:act").out.split("\n")
    assert [line.partition(":")[0] for line in lines if line.startswith("Round")] == ["Round 0", "Round 1"]
    assert lines.count(f"  central_orchestrator to 7 seats: {FORGERY!r}") == 2 * 3
    assert all(line.isprintable() for line in lines)
