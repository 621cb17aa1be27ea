"""Finds the JSON object that a reply means as its answer. In doubt it refuses, and says why."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from supplymind.harness.errors import ActionError

LONGEST_REPLY = 500_000  # characters
WRAPPERS = ("action", "answer", "final_answer", "arguments", "parameters", "proposal", "response")
ASIDES = ("notes", "beliefs")  # fields that are no move, and so may stand outside a wrapper
REMARKS = ("reasoning", "thought", "thoughts", "thinking", "explanation", "rationale", "comment")

_TAGS = "think|thinking|thought|reasoning|reflection|analysis|scratchpad"
_THOUGHT_STARTS = rf"<(?:{_TAGS})>|\[THINK\]|<\|channel\|>analysis"
_THOUGHT_ENDS = re.compile(rf"</(?:{_TAGS})>|\[/THINK\]|<\|channel\|>final|assistantfinal", re.I)
# Braces in prose, as in "{milk, rice}", start no object.
_OBJECT_STARTS = r"""\{(?=\s*(?:["'“}]|//|/\*|\w+\s*:|\Z))"""
_LANDMARKS = re.compile(
    rf"(?P<object>{_OBJECT_STARTS})|(?P<thought>{_THOUGHT_STARTS})|{_THOUGHT_ENDS.pattern}", re.I
)
_TOKENS = re.compile(
    r"""(?P<string>"(?:[^"\\\n]|\\.)*+"?)|'(?P<single>(?:[^'\\\n]|\\.)*+)'|“(?P<curly>[^“”\n]*+)”"""
    r"|(?P<skip>\s+|//[^\n]*|#[^\n]*|/\*.*?(?:\*/|\Z))|(?P<word>[^\W\d]\w*)|[-+.\d][-+.\w]*|```|.",
    re.S,
)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}

# Layout tells an answer from a mention. Only words tell that it is taken back, or is no answer at all.
_TAKEN_BACK = re.compile(
    r"scratch that|never ?mind|disregard|(ignore|forget|cancel|discard) (that|this|it\b|the above|my )"
    r"|take (that|it|this) back|retract|withdraw|second thought|changed? my mind|\boops|\bmy mistake"
    r"|(^|[.!?\n,:(*])\s{0,9}(but |no,? |hmm+,? )?(wait|actually|hold on|no)"
    r"(\s?[,.!:…—–-]| (no|that|this|i)\b)"
    r"|(that|this|it|\A[`* ]{0,9})(.s| is| was| would be) (wrong|incorrect|illegal|invalid|not (legal|valid))"
    r"|(that|this) (won.t work|would exceed)|let me (reconsider|redo|revise|try again|fix|correct)",
    re.I,
)
_SET_ASIDE = re.compile(
    r"((n.t|never) \w+( this)?|alternative(ly)?|(attempt|answer|reply) was|next (round|step)[^.]*)"
    r"\W*(json\W*)?\Z",
    re.I,
)
_SENTENCE_LEADS_IN = re.compile(r"[^\W\d](?<!json)[`* ]*\Z")
_SENTENCE_GOES_ON = re.compile(r"[`* ,]*[^\W\d]")
_PRECEDES_A_VALUE = re.compile(r""""\s*:\s*\[?\s*\Z""")


class _Found(NamedTuple):
    lead_in: str  # the prose since the object before
    value: dict[str, Any] | None
    fault: str = ""


def read_object(text: str, fields: Collection[str], cut_off: bool = False) -> dict[str, Any]:
    """The last object put forward as an answer, unless it is taken back. `fields` are an action's."""
    if len(text) > LONGEST_REPLY:
        raise ActionError(f"the reply is longer than the limit of {LONGEST_REPLY:,} characters")
    found, ending, is_thinking = _scan(text)
    if cut_off and (not found or is_thinking or ending.strip("`\n\r\t ") or found[-1].fault):
        raise ActionError("the reply was cut off at the token limit: write less, and the JSON object only")
    if is_thinking:
        raise ActionError("the reply ends inside its reasoning, without an answer")
    if not found:
        raise ActionError("the reply has no JSON object" if text.strip() else "the reply is empty")

    answer = _last_answer(found, ending, fields)
    if answer is None:
        raise ActionError("the reply takes its answer back or rules it out, and gives no other")
    if answer.value is None:
        raise ActionError(answer.fault)
    action = _unwrapped(answer.value, fields)
    # Models write null for what they do not use. An unknown field stays, to be refused.
    return {
        key: _without_nulls(part) for key, part in action.items() if part is not None or key not in fields
    }


def _without_nulls(value: Any, depth: int = 4) -> Any:
    if depth and isinstance(value, dict):
        return {key: _without_nulls(part, depth - 1) for key, part in value.items() if part is not None}
    return [_without_nulls(part, depth - 1) for part in value] if depth and isinstance(value, list) else value


def _last_answer(found: list[_Found], ending: str, fields: Collection[str]) -> _Found | None:
    answer, is_firm = None, False
    for this, after in zip(found, [*(each.lead_in for each in found[1:]), ending], strict=True):
        lead_in = this.lead_in[-200:]
        is_foreign = bool(this.value) and not set(fields) & set(_unwrapped(this.value or {}, fields))
        in_passing = is_foreign or _SENTENCE_LEADS_IN.search(lead_in) or _SENTENCE_GOES_ON.match(after)
        if _PRECEDES_A_VALUE.search(lead_in):
            return _Found("", None, "the JSON lacks its outer braces, or closes them too early")
        if this is not found[0] and lead_in.strip() == ",":
            return _Found("", None, "the reply lists several objects: give one")
        if not _SET_ASIDE.search(lead_in) and not (in_passing and is_firm):
            answer, is_firm = this, not in_passing
        if _TAKEN_BACK.search(after):
            answer, is_firm = None, False
    return answer


def _scan(text: str) -> tuple[list[_Found], str, bool]:
    """The objects outside reasoning, the prose after the last, and whether the text ends in reasoning."""
    found: list[_Found] = []
    prose, position = "", 0
    while mark := _LANDMARKS.search(text, position):
        prose += text[position : mark.start()]
        if mark["object"]:
            source, position = _object_at(text, mark.start())
            found.append(_Found(prose, *_load(source)))
            prose = ""
        elif not mark["thought"]:  # a chat template opened this reasoning, in the prompt
            found, prose, position = [], "", mark.end()
        elif end := _THOUGHT_ENDS.search(text, mark.end()):
            position = end.end()
        else:
            return found, prose, True
    return found, prose + text[position:], False


def _object_at(text: str, start: int) -> tuple[str | None, int]:
    """The object that starts here as strict JSON, or None if it is never closed, and where it ends."""
    parts: list[str] = []
    depth = 0
    for token in _tokens(text, start):
        piece = token[0]
        if piece == "```" or (piece == "<" and _THOUGHT_ENDS.match(text, token.start())):
            return None, token.start()
        if (quoted := token["single"] if token["curly"] is None else token["curly"]) is not None:
            piece = json.dumps(quoted.replace("\\'", "'"))
        elif piece == ":" and parts[-1].isidentifier():
            parts[-1] = json.dumps(parts[-1])
        elif piece in ("}", "]") and parts[-1] == "," and parts[-2] not in ("{", "["):
            parts.pop()
        parts.append(_PYTHON_WORDS.get(piece, piece))
        depth += (piece == "{") - (piece == "}")
        if depth == 0:
            return " ".join(parts), token.end()
    return None, len(text)


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKENS.finditer(text, start) if not token["skip"])


def _load(source: str | None) -> tuple[dict[str, Any] | None, str]:
    if source is None:
        return None, "the JSON object is never closed"
    try:
        return json.loads(source, object_pairs_hook=_without_repeats, strict=False), ""
    except json.JSONDecodeError as error:
        return None, f"the JSON is not valid: {error.msg} at {source[error.pos : error.pos + 30]!r}"
    except ActionError as error:
        return None, str(error)
    except (ValueError, RecursionError):
        return None, "the JSON is nested too deeply, or has a huge number"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if values.setdefault(key, value) is not value:
            raise ActionError(f"the JSON gives {key[:60]!r} twice")
    return values


def _unwrapped(value: dict[str, Any], fields: Collection[str]) -> dict[str, Any]:
    """Without a wrapper, as in {"action": {...}}, and without remarks beside the action's fields."""
    asides: dict[str, Any] = {}
    while True:
        rest = {key: part for key, part in value.items() if key in fields or key not in REMARKS}
        asides |= {key: rest.pop(key) for key in ASIDES if key in fields and key in rest}
        if any(key in fields for key in rest) or (asides and not rest):
            return rest | asides
        rest.pop("name", None)  # of a tool call
        if len(rest) != 1 or (key := next(iter(rest))) not in WRAPPERS or not isinstance(rest[key], dict):
            return value | asides
        value = rest[key]
