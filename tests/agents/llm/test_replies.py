import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supplymind.harness.errors import ActionError
from supplymind_agents.llm.replies import LONGEST_REPLY, read_object

FIELDS = ("moves", "note")
MEANT = {"moves": [{"to": "a", "units": 2}]}
GOOD = json.dumps(MEANT)
DRAFT = '{"moves": [{"to": "b", "units": 9}]}'


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f"\ufeff \n{GOOD}\r\n",
        f"```json\n{GOOD}\n```",
        f"```\n{json.dumps(MEANT, indent=2)}\n```\nThat's all.",
        f"Sure! Sites {{a, b}} are short, so here's my move: {GOOD} Hope that helps.",
        f"<answer>{GOOD}</answer>",
        f"<think>Perhaps {DRAFT}? Wait, no.</think>\n{GOOD}",
        f'<THINKING>It starts with {{"moves": [</THINKING>{GOOD}',
        f"[THINK]{DRAFT}[/THINK]{GOOD}",
        f"Perhaps {DRAFT}\n</think>\n{GOOD}",
        f'Perhaps {{"moves": [ and so on\n</think>\n{GOOD}',
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|channel|>final<|message|>{GOOD}",
        f"{GOOD}\n<reasoning>Or {DRAFT}</reasoning>",
        f"{DRAFT}\nWait, that is over the cap. Here is a better one:\n{GOOD}",
        f"```json\n{DRAFT}\n```\nActually, {GOOD} is better.",
        f"```json\n{DRAFT}\n```\n```json\n{GOOD}\n```",
        f'```json\n{{"moves": [\n```\nLet me try again.\n```json\n{GOOD}\n```',
        f"The form is {DRAFT}, so my answer is:\n{GOOD}",
        f"{GOOD}\nSending {{}} would lose the orders.",
        f'{GOOD}\nThe entry that matters is {{"to": "a", "units": 2}}.',
        f"{GOOD}\nAlternatively: {DRAFT}",
        f"{GOOD}\nI chose this rather than {DRAFT}.",
        f"```json\n{GOOD}\n```\nThis is better than {DRAFT}.",
        f"{GOOD}\nMy previous attempt was: {DRAFT}",
        f"{GOOD}\nThis overlaps nothing.",
        f"{GOOD}\nThe other orders can wait, as they are not due.",
        f'{{"action": {GOOD}}}',
        f'{{"reasoning": "a is short", "action": {GOOD}}}',
        f'<tool_call>{{"name": "act", "arguments": {{"action": {GOOD}}}}}</tool_call>',
        '{"reasoning": "a is short", "moves": [{"to": "a", "units": 2}]}',
        "{'moves': [{'to': 'a', 'units': 2}]}",
        '{moves: [{to: "a", units: 2,},],}',
        "{“moves”: [{“to”: “a”, “units”: 2}]}",
        '{\n  // it\'s short {\n  "moves": [{"to": "a", /* all } */ "units": 2}]  # done\n}',
    ],
)
def test_the_answer_is_found(reply):
    assert read_object(reply, FIELDS) == MEANT


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("", "empty"),
        (" \n", "empty"),
        ("I would send two units to a.", "no JSON object"),
        ("[]", "no JSON object"),
        (f"<think>{GOOD}</think>", "no JSON object"),
        (f"{GOOD}</think>", "no JSON object"),
        (f"<think>I could play {GOOD}", "inside its reasoning"),
        (GOOD[:-1], "never closed"),
        ('{"moves": [{}, {"to": "a', "never closed"),
        (f'{GOOD}\nBetter: {{"moves": [{{"to"', "never closed"),
        (f"{GOOD}\nOr: {{", "never closed"),
        (f"{GOOD}\nActually, scratch that.", "takes its answer back"),
        (f"```json\n{GOOD}\n```\nWait, b needs it more.", "takes its answer back"),
        (f"{GOOD} No, I will do nothing.", "takes its answer back"),
        (f"{GOOD}\nOn second thought, I will hold.", "takes its answer back"),
        (f"{GOOD}\nHmm, that's wrong.", "takes its answer back"),
        (f"{GOOD}\nI withdraw it.", "takes its answer back"),
        (f"{GOOD}\nSorry, that is not valid.", "takes its answer back"),
        (f"{GOOD}\nThat would exceed the cap, so I need another.", "takes its answer back"),
        (f"For example {GOOD} would be illegal.", "rules it out"),
        (f"I won't send {GOOD}", "rules it out"),
        (f"{GOOD}\nMy answer:\n" + '{"moves": [2 3]}', "not valid"),
        ('{"moves": [1 + 1]}', "not valid"),
        ('{"moves": [...]}', "not valid"),
        ('{"moves": [,]}', "not valid"),
        ('{"moves": [1], "moves": [2]}', "twice"),
        ('"moves": [{}]', "outer braces"),
        (f"[{DRAFT}, {GOOD}]", "several objects"),
        ('{"moves": ' + "9" * 5000 + "}", "huge number"),
        ('{"moves": ' + "[" * 50_000 + "]" * 50_000 + "}", "nested too deeply"),
        ("x" * (LONGEST_REPLY + 1), "longer than the limit"),
    ],
    ids=lambda value: value[:40],
)
def test_no_action_is_invented(reply, fault):
    with pytest.raises(ActionError, match=fault):
        read_object(reply, FIELDS)


@pytest.mark.parametrize("reply", ["", GOOD[:-2], f"A first idea is {GOOD}. But then b would", "<think>So"])
def test_a_reply_cut_off_is_refused_as_such(reply):
    with pytest.raises(ActionError, match="cut off"):
        read_object(reply, FIELDS, cut_off=True)


def test_a_reply_cut_off_just_after_its_answer_counts():
    assert read_object(f"```json\n{GOOD}\n``", FIELDS, cut_off=True) == MEANT


@pytest.mark.parametrize("value", [{"reasoning": "nothing to do"}, {"action": "wait"}, {"to": "a"}])
def test_an_object_without_an_action_does_not_become_the_empty_one(value):
    assert read_object(json.dumps(value), FIELDS) == value


def test_a_runaway_of_wrappers_is_read_or_refused():
    """How deep `json` goes depends on Python's version."""
    try:
        assert read_object('{"action": ' * 1200 + GOOD + "}" * 1200, FIELDS) == MEANT
    except ActionError as error:
        assert "nested too deeply" in str(error)


def test_doing_nothing_can_be_the_answer():
    assert read_object("I choose {} because nobody is short.", FIELDS) == {}
    assert read_object(f"{GOOD}\nWait, no. Final answer: {{}}", FIELDS) == {}


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*"{}[]\"'\\\n,:#é“”", "</think>", "<think>", "```", "//", "Wait, ", "True"]))
)
def test_text_in_a_string_stays_text_and_noise_raises_nothing_else(pieces):
    value = {"note": "".join(pieces), "moves": [1.5e-7, -2, None, True]}
    assert read_object(f"Here: {json.dumps(value, ensure_ascii=False)}", FIELDS) == value
    with contextlib.suppress(ActionError):
        read_object("".join(pieces), FIELDS)


def test_null_stands_for_a_field_that_is_not_used():
    assert read_object('{"moves": [{"to": "a", "units": 2, "why": null}], "note": null}', FIELDS) == MEANT
    assert read_object('{"action": null}', FIELDS) == {"action": None}
