"""Whole requests of a language model in a graded seat with talks: python benchmarks/talk_tokens.py [TASK]

It needs tokenizers before 1.0, which the `ci` extra brings.
"""

import random
import sys
from collections.abc import Callable, Iterator
from statistics import mean
from typing import Any

from supplymind import Episode, Proposal, load_task
from supplymind.game.views.observed_board import screen
from supplymind.harness.core.policies import find_policy, start_policy
from supplymind_agents.llm.conversation import Reply
from supplymind_agents.llm.player import Player
from supplymind_agents.llm.settings import Play

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASK, SEEDS, FLOODED_SEEDS = "open_bargaining", range(5), range(1)
# What the messages are made of. SmolLM2 spends a token on each digit, and on each byte of a rare character.
ALPHABETS = {
    "English": ["the ", "price ", "of ", "milk ", "is ", "too ", "high, ", "so ", "we ", "wait. "],
    "random letters": list("qzxjkvwy"),
    "random signs": list("~^`|;!@#$%&*"),
    "digits": list("0123456789"),
    "rare characters": [chr(code) for code in range(0x20000, 0x20100)],
    "special tokens": ["<|im_end|>", "\n", '"', "\u202e"],
}


def flood(seen: Any, alphabet: list[str], to: list[str]) -> list[dict[str, Any]]:
    """As many and as long messages as a seat may send, each with an act."""
    rules, rng = seen.talks.rules, random.Random(f"{seen.agent} {seen.round} {seen.talks.turn}")
    texts = ("".join(rng.choices(alphabet, k=rules.longest_message)) for _ in range(rules.messages_per_phase))
    act = {"kind": "warning", "topic": "honesty", "about": next(iter(seen.warehouses)), "amount": 999999.99}
    return [{"to": to, "text": text[: rules.longest_message], "act": act} for text in texts]


def busiest(alphabet: list[str]) -> Callable[[Any], Any]:
    """Takes every turn, and fills each with all the kinds of entry and with messages."""

    def entries(seen: Any) -> Iterator[tuple[str, dict[str, Any]]]:
        sites, due = list(seen.warehouses), seen.round + seen.talks.rules.longest_promise
        promise = {"payment": 1.23, "help": 12.34, "due": min(due, seen.total_rounds - 1)}
        yield "coalition_notes", {"members": sites[seen.round % 3 :: 3], "rounds": 8}
        yield from (("repayments", {"promise_id": debt.promise_id}) for debt in seen.talks.promises)
        for request in seen.requests:
            site, goods = request.warehouse_id, {"sku": request.sku, "units": 1}
            giver = sites[sites.index(site) - 1 - seen.talks.turn]
            deal = {"from_warehouse": giver, "to_warehouse": site, "compensation": 1.23, "promise": promise}
            yield "inventory_transfers", deal | goods
            yield "central_replenishments", {"to_warehouse": site} | goods
            yield "central_procurements", goods
            if seen.talks.turn == 0:
                yield "deferrals", {"warehouse_id": site, "sku": request.sku}

    def act(seen: Any) -> Any:
        wanted = list(entries(seen))
        lists = {field: [entry for kind, entry in wanted if kind == field] for field in Proposal.model_fields}
        lists = {field: entries for field, entries in lists.items() if entries}
        verdicts = (entry.status for entry in screen(seen, lists) if entry.kind != "invitation")
        legal = {field: [each for each in lists[field] if next(verdicts) != "illegal"] for field in lists}
        return legal | {"messages": flood(seen, alphabet, ["all"]), "keep_talking": True}

    return act


def requests(seed: int, alphabet: list[str] | None, count: Callable[[str], int]) -> list[int]:
    """The tokens of each request. With no alphabet, `adaptive` answers among scripts."""

    def talker(seen: Any) -> dict[str, Any]:
        return {
            "messages": flood(
                seen, alphabet or [], ["central_orchestrator", "central_depot", *seen.warehouses][:4]
            )
        }

    partners = {"warehouses": talker, "central_depot": talker} if alphabet else None
    episode, player, sizes = Episode(TASK, seed, partners=partners), Player(Play()), []
    adaptive = find_policy("adaptive", load_task(TASK).environment)
    answer = busiest(alphabet) if alphabet else start_policy(adaptive, episode.game)
    while not episode.done:
        decision = player.decide(episode.observation)
        reply = decision.briefing.as_text(decision.briefing.parse(answer(episode.observation)))
        while decision.action is None:
            chat = (
                f"<|im_start|>{each['role']}\n{each['content']}<|im_end|>\n" for each in decision.messages
            )
            sizes.append(count("".join(chat) + "<|im_start|>assistant\n"))
            decision.take(Reply(reply))
        episode.step(decision.action)
    return sizes


def token_counter() -> Callable[[str], int]:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(MODEL)
    return lambda text: len(tokenizer.encode(text))


if __name__ == "__main__":
    count, TASK = token_counter(), sys.argv[1] if sys.argv[1:] else TASK
    print("messages | requests, most | tokens, mean | tokens, most | tokens an episode, most")
    for name, alphabet in {"the scripts'": None, **ALPHABETS}.items():
        episodes = [requests(seed, alphabet, count) for seed in (FLOODED_SEEDS if alphabet else SEEDS)]
        sizes = [size for episode in episodes for size in episode]
        figures = max(map(len, episodes)), mean(sizes), max(sizes), max(map(sum, episodes))
        print(name, *(f"{figure:,.0f}" for figure in figures), sep=" | ", flush=True)
