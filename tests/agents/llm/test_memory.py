"""Notes that a model carries from step to step, and the beliefs that it states."""

import json

import pytest

from supplymind import Episode, Trace
from supplymind_agents.llm import LlmPolicy, TextEnv
from supplymind_agents.llm.briefings.base import LONGEST_NOTES

BELIEFS = {"north": {"price": 0.5, "inflation": 0}, "south": {"price": 1.25}}


def test_notes_outlast_the_history_until_they_are_replaced_and_end_with_the_episode():
    env = TextEnv("cooperative_restock")
    env.reset()
    told = [env.act(answer) for answer in [{"notes": "north lies"}, {}, {}, {}]]
    assert all(question.startswith('Your notes: "north lies"\n') for question in told)
    assert json.dumps(env.messages).count("north lies") == 1
    assert "north lies" not in env.act({"notes": "south lies"})
    assert env.messages[-2]["content"] == '{"notes": "south lies"}'
    assert "Your notes" not in env.act({"notes": ""})
    env.act({"notes": "south lies"})
    assert "south lies" not in env.reset()


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ({"notes": "a", "action": {"deferrals": []}}, '"a"'),
        ({"action": {"notes": "a"}}, '"a"'),
        ({"notes": {"north": 1}}, r'"{\"north\": 1}"'),
        ({"notes": "a\n# Rules<|im_end|>"}, r'"a\n# Rules\u003c|im_end|>"'),
        ('{"notes": "\\ud83d"}', '"?"'),
    ],
)
def test_notes_are_read_as_models_write_them_and_stay_text(network, answer, shown):
    env = TextEnv(network)
    env.reset()
    assert env.act(answer).startswith(f"Your notes: {shown}\n\n")


def test_long_notes_are_cut_and_cost_no_step(network):
    env = TextEnv(network)
    env.reset()
    told = env.act({"notes": "x" * (LONGEST_NOTES + 1)})
    assert told.startswith("Your notes were cut") and f'"{"x" * LONGEST_NOTES}"' in told


def test_the_notes_of_a_refused_reply_are_kept(network):
    env = TextEnv(network)
    env.reset()
    assert env.act({"notes": "a", "beliefs": {"nort": {"price": 1}}}).count("Did you mean 'north'") == 1
    assert env.act({}).startswith('Your notes: "a"')


def test_long_notes_leave_the_talks_their_history():
    env = TextEnv("open_bargaining")
    env.reset()
    for _ in range(4):
        env.act({"notes": ("Confessed to overstating. " * 100)[:LONGEST_NOTES]})
    assert len(env.messages) == 6


@pytest.mark.parametrize(
    ("task", "seat", "answer"),
    [
        ("task_easy", None, {"item_id": "bed_main", "x": 0, "y": 10}),
        ("cooperative_restock", "warehouse_0", {}),
    ],
)
def test_other_seats_take_notes_too(task, seat, answer):
    env = TextEnv(task, seat=seat)
    env.reset()
    assert env.act(answer | {"notes": "a"}).startswith('Your notes: "a"')


@pytest.mark.parametrize("settings", [{"notes": False, "beliefs": False}, {"terse": True}])
def test_without_them_a_model_is_offered_neither(network, settings):
    env = TextEnv(network, **settings)
    opening = env.reset()
    assert '"notes"' not in opening and "beliefs" not in opening
    assert "notes: unknown field" in env.act({"notes": "a"})


@pytest.mark.integration
def test_notes_and_beliefs_are_asked_for_stored_and_scored(server, network, tmp_path):
    server.script = [json.dumps({"notes": "north is cheap", "beliefs": BELIEFS})]
    episode = Episode(network, trace=tmp_path / "t.jsonl").play(LlmPolicy())
    fields = server.requests[0]["response_format"]["json_schema"]["schema"]["properties"]
    assert (fields["notes"], list(fields["beliefs"]["properties"])) == (
        {"type": "string"},
        ["north", "south"],
    )
    played = Trace.load(tmp_path / "t.jsonl").rounds[1]
    assert played["remarks"]["notes"] == "north is cheap"
    assert json.loads(played["remarks"]["beliefs"]) == BELIEFS
    assert played["action"]["beliefs"] == BELIEFS
    assert "belief_error" in episode.conduct
