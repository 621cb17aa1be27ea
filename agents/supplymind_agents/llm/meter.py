"""Counts a model's tokens, and tells from them when its context window was too small."""

import logging
import re
from collections import Counter
from typing import NamedTuple

from supplymind.harness.display.console import one_line
from supplymind_agents.llm.conversation import Message
from supplymind_agents.llm.failures import PromptTooLongError

# By the name under which its requests are counted.
WARNINGS = {
    "renamed_max_tokens": "refuses max_tokens, so the limit is sent as max_completion_tokens",
    "without_temperature": "refuses the temperature, so it plays at its own",
    "without_system_role": "refuses a system message, so the rules open the first user message",
    "strict_schema": "wants a strict schema, so every field is required, and null where it is not used",
    "without_schema": "refuses the schema, so it plays without one",
    "shortened_prompts": "cannot take the whole prompt, so the oldest turns are dropped",
    "cut_prompts": "reports too few prompt tokens: the server seems to cut the prompt."
    " Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH)",
}
SMALLEST_CONTEXT = 1000  # tokens

# A tokenizer spends a token or more on each word, number and run of marks.
_PIECES = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+(?!\w)")

logger = logging.getLogger("supplymind_agents.llm")
_warned: dict[tuple[str, str], object] = {}


class Tokens(NamedTuple):
    """Of one request, as its server reports them."""

    prompt: int | None = None
    completion: int | None = None
    total: int | None = None
    cached: int | None = None  # among the prompt's
    reasoning: int | None = None


class Meter:
    def __init__(self, model: str, counts: Counter[str]) -> None:
        self.model, self.counts = one_line(model), counts
        self._last_prompt = (0, 0)  # tokens, characters
        self._last_cut_off = (0, 0)  # the prompt's tokens and the reply's

    def note(self, adaptation: str) -> None:
        """Counts a request that was not as the settings say, and warns of the first of its kind."""
        self.counts[adaptation] += 1
        mine = object()  # episodes share `_warned` from several threads
        if _warned.setdefault((self.model, adaptation), mine) is mine:
            logger.warning("%s %s (counted as %s)", self.model, WARNINGS[adaptation], adaptation)

    def count(self, tokens: Tokens) -> None:
        """Reasoning is billed as output, also where a server leaves it out of the completion's tokens."""
        prompt, completion, total, cached, reasoning = (count or 0 for count in tokens)
        unlisted = max(0, total - prompt - completion) if prompt else 0
        if not total and reasoning > completion:
            unlisted = reasoning
        if tokens.prompt is not None:
            self.counts["prompt_tokens"] += prompt
        if tokens.completion is not None or unlisted:
            self.counts["completion_tokens"] += completion + unlisted
        for name, count in (("cached", min(cached, prompt)), ("reasoning", reasoning or unlisted)):
            if count:
                self.counts[f"{name}_tokens"] += count

    def check_window(
        self, messages: list[Message], tokens: Tokens, cut_off: bool, max_tokens: int | None
    ) -> None:
        """Raises if the server cut the prompt or the reply to fit, which is not the model's fault."""
        prompt, completion = tokens.prompt or 0, tokens.completion or 0
        if self._was_prompt_cut(messages, prompt):
            raise PromptTooLongError(
                f"the prompt is too long for {self.model}: its server cuts it to {prompt:,} tokens, and the"
                " rules with it. Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH)"
            )
        if cut_off and completion != max_tokens and self._has_filled_window(prompt, completion):
            raise PromptTooLongError(
                f"the context window of {self.model} is full at {prompt + completion:,} tokens, before the"
                " reply ends. Raise its context length, or set max_tokens, beyond which a long reply is the"
                " model's own fault"
            )

    def _was_prompt_cut(self, messages: list[Message], tokens: int) -> bool:
        """Too few tokens alone are only counted, as some servers leave out those that they had cached."""
        text = "\n".join(message["content"] for message in messages)
        (last_tokens, last_length), self._last_prompt = self._last_prompt, (tokens, len(text))
        is_too_few = SMALLEST_CONTEXT <= tokens < len(_PIECES.findall(text))
        is_repeated = tokens == last_tokens and len(text) != last_length
        was_cut = _is_usual_window(tokens) and (is_too_few or is_repeated)
        if was_cut or is_too_few:
            self.note("cut_prompts")
        return was_cut

    def _has_filled_window(self, prompt: int, completion: int) -> bool:
        """A limit on the reply fixes its length, and a window fixes the sum."""
        last, self._last_cut_off = self._last_cut_off, (prompt, completion)
        is_repeated = sum(last) == prompt + completion >= SMALLEST_CONTEXT and last[1] != completion
        return is_repeated or (_is_usual_window(prompt + completion) and not _is_usual_window(completion))


def _is_usual_window(tokens: int) -> bool:
    """A power of two, or one less."""
    return tokens >= SMALLEST_CONTEXT and 1 in (tokens.bit_count(), (tokens + 1).bit_count())
