import json

import pytest

from supplymind.harness.serving import messages
from supplymind.harness.serving.messages import RequestError


@pytest.mark.parametrize("body", [b'{"a": 1}', b'\xef\xbb\xbf{"a": 1}', b' {\r\n"a":\t1}\r\n'])
def test_a_body_reads_however_it_was_saved(body):
    assert messages.read_object(body) == {"a": 1}


@pytest.mark.parametrize("body", [b"", b" \n", b"null"])
def test_no_body_is_none(body):
    assert messages.read_object(body) is None


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"{'a': 1}", 400, "not JSON"),
        (b'{"a": "\xff"}', 400, "not UTF-8"),
        (b'{"seed": 1, "seed": 2}', 400, "seed"),
        (b"[1]", 422, "expected an object"),
        (b'{"note": "\\ud800"}', 422, "note"),
        (b'{"a": ' + b"9" * 5000 + b"}", 400, "digits"),
        (b'{"a": ' + b"[" * 200 + b"]" * 200 + b"}", 400, "nested deeper"),
        (b"[" * 900_000, 400, "nested deeper"),
        (b'{"a": [' + b"0," * 20_000 + b"0]}", 413, "20,000 values"),
        (b" " * 1_000_001, 413, "1,000,000 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body_is_refused_with_its_cause(body, status, words):
    with pytest.raises(RequestError, match=words) as refused:
        messages.read_object(body)
    assert refused.value.status == status


def test_brackets_in_text_are_not_nesting():
    content = {"note": "[{" * 300 + "\U0001f69a"}
    assert messages.read_object(json.dumps(content).encode()) == content


def test_reset_arguments_merge_unless_they_disagree():
    merged = messages.read_reset({"seed": 3, "task_id": None}, {"task_id": "a", "seed": 3})
    assert (merged.task_id, merged.seed, merged.pool_name) == ("a", 3, None)
    with pytest.raises(RequestError, match="seed: 4 in the query, but 3 in the body"):
        messages.read_reset({"seed": 3}, {"seed": 4})
