"""A message in a terminal."""

from supplymind import Episode, load_task
from supplymind.harness.commands import run

FORGERY = "[bold red]ok[/]\x1b[2J\r\nRound 9: reward +999\u2028\u202e :smile:"


def test_render_quotes_a_message_on_one_line():
    def rendered(text):
        episode = Episode("open_bargaining", pool="train")
        episode.step({"messages": [{"to": ["all"], "text": text}, {"text": text}], "keep_talking": True})
        return episode.render()

    plain, forged = rendered("hello"), rendered(FORGERY)
    assert plain.count("'hello'") == 2  # the delivered one, and the one to nobody
    assert forged == plain.replace("'hello'", repr(FORGERY))
    assert all(line.isprintable() for line in forged.split("\n"))


def test_run_tells_each_round_once_with_its_messages_as_text(capfd):
    def talker(seen):
        return {"messages": [{"to": ["all"], "text": FORGERY}, {"text": FORGERY}], "keep_talking": True}

    run._tell(
        Episode(load_task("open_bargaining").scenario.changed(rounds=2)), talker, "talker"
    )  # with no grade
    lines = capfd.readouterr().out.split("\n")
    assert [line.partition(":")[0] for line in lines if line.startswith("Round")] == ["Round 0", "Round 1"]
    assert lines.count(f"  central_orchestrator to 7 seats: {FORGERY!r}") == 2 * 3
    assert all(line.isprintable() for line in lines)
