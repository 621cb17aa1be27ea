"""Any policy's play as chat JSONL: the prompts that the llm policy would send, with the policy's answers."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from supplymind.harness.core.lineups import LineUp, Partners
from supplymind.harness.core.policies import PolicyLike, is_privileged, policy_label, takes_arrays, usage_of
from supplymind.harness.core.pools import check_pool, check_seed
from supplymind.harness.core.tasks import TaskLike, load_task
from supplymind.harness.display.progress import ProgressBar
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError, check_count, check_format_version
from supplymind.harness.io.atomic import check_replaceable
from supplymind_agents.llm.briefings import briefing_for
from supplymind_agents.llm.conversation import assistant
from supplymind_agents.llm.settings import Play, check_play

CHAT_FORMAT = 1
MOST_EPISODES = 1_000_000


class Exported(NamedTuple):
    chats: int
    left_out: int  # steps that were illegal, or not the policy's own


def export_chats(
    policy: PolicyLike,
    task: TaskLike,
    path: str | Path,
    *,
    episodes: int = 10,
    pool: str = "train",
    seed: int = 0,
    seat: str | None = None,
    partners: Partners | None = None,
    progress: bool = True,
    **settings: Any,
) -> Exported:
    """Writes a line a step. Until all are written, they are in a file beside `path` that ends in .partial.

    `settings` are `history`, `terse`, `notes` and `beliefs`, as for `LlmPolicy`.
    """
    task, path = load_task(task), Path(path).expanduser()
    found = LineUp.of(task, partners, seat).find(policy, task.environment)
    if takes_arrays(found):
        raise UsageError(f"{policy_label(policy)} answers in arrays, and a chat needs a typed action")
    episodes = check_count("episodes", episodes, MOST_EPISODES)
    pool, seed = check_pool(pool), check_seed(seed)
    if settings.keys() & {"retries", "fallback"}:
        raise UsageError("retries and fallback are settings of a model, so give them to the policy")
    play = check_play(**settings)
    about = {
        "format_version": CHAT_FORMAT,
        "task": task.name,
        "policy": policy_label(policy),
        "privileged": is_privileged(found),
        "pool": pool,
        **({"seat": seat} if seat else {}),
    }
    draft, written, left_out = _start_draft(path), 0, 0
    try:
        with (
            draft.open("w", encoding="utf-8") as file,
            ProgressBar("episodes" if progress else None, episodes) as bar,
        ):
            for number in range(seed, seed + episodes):
                episode = Episode(task, number, pool=pool, seat=seat, partners=partners)
                chats = list(_chats(episode, episode.driver.start(found).act, play))
                for chat in filter(None, chats):
                    file.write(json.dumps(chat | about | {"seed": number, "result": episode.result}) + "\n")
                    written += 1
                left_out += chats.count(None)
                bar.advance()
    except BaseException:
        if not written:
            draft.unlink()
        raise
    draft.replace(path)
    return Exported(written, left_out)


def read_chats(path: str | Path) -> list[dict[str, Any]]:
    """Rows for TRL. With a `prompt` and a `completion`, it puts the loss on the last answer alone."""
    path, rows = Path(path).expanduser(), []
    try:
        data = path.read_bytes()
        lines = data.decode(json.detect_encoding(data)).split("\n")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    for number, line in enumerate(lines, 1):
        if line.strip():
            rows.append(_row(line, f"{path}, line {number}"))
    if not rows:
        raise UsageError(f"{path} holds no chats")
    return rows


def _row(line: str, place: str) -> dict[str, Any]:
    try:
        chat = json.loads(line)
        check_format_version(chat["format_version"], CHAT_FORMAT)
        *prompt, answer = chat["messages"]
        about = {column: chat[column] for column in ("task", "pool", "seed", "step")}
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UsageError(f"{place} is not a chat that `supplymind chats` wrote") from None
    return {"prompt": prompt, "completion": [answer], **about}


def _start_draft(path: Path) -> Path:
    if path.exists() and not path.is_file():
        raise UsageError(f"cannot write {path}: it is not a regular file")
    check_replaceable(path, "a file of exported chats", _holds_chats)
    # An earlier draft may hold episodes that a model was paid for.
    suffixes = itertools.chain(["partial"], (f"partial-{number}" for number in itertools.count(2)))
    drafts = (path.with_name(f"{path.name}.{suffix}") for suffix in suffixes)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = next(each for each in drafts if not each.exists())
        draft.touch(exist_ok=False)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    return draft


def _holds_chats(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return bool(_row(file.readline(), str(path)))
    except (OSError, UnicodeError, UsageError):
        return False


def _chats(episode: Episode, act: Any, play: Play) -> Iterator[dict[str, Any] | None]:
    """None stands for a step that is left out."""
    briefing = briefing_for(episode.observation, play)
    conversation = briefing.conversation()
    while not episode.done:
        briefing, fallbacks = briefing_for(episode.observation, play, briefing), _unanswered(act)
        action = briefing.as_played(briefing.parse(act(episode.observation)), episode.game)
        reward = episode.step(action).reward
        if briefing.fault(action) or _unanswered(act) > fallbacks:
            conversation.steps.clear()  # or later chats would teach it as their history
            yield None
            continue
        if play.terse and briefing.forced_action() is not None:
            continue
        briefing.focus_on(action)
        question, answer = briefing.situation(), briefing.as_text(action)
        messages = [*conversation.messages(question), assistant(answer)]
        yield {"messages": messages, "step": episode.steps - 1, "reward": reward}
        conversation.remember(briefing.recap() or question, answer)


def _unanswered(act: Any) -> float:
    usage = usage_of(act)
    return usage.get("fallbacks", 0) + usage.get("forfeits", 0)
