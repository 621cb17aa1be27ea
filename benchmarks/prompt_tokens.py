"""The size of a language model's prompts: python benchmarks/prompt_tokens.py [TASK...]

It needs tokenizers before 1.0, which the `ci` extra brings.
"""

import sys
from statistics import mean

from supplymind import Episode
from supplymind.harness.core import registry
from supplymind_agents.llm.briefings import briefing_for
from supplymind_agents.llm.settings import Play

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"  # its tokenizer spends a token on every digit
POLICIES, SEEDS = ("reactive", "random"), range(5)


def count_tokens(task: str) -> tuple[int, list[int]]:
    """Those of the rules, and those of every step's situation."""
    from tokenizers import Tokenizer

    tokenizer, situations = Tokenizer.from_pretrained(MODEL), []
    for policy in POLICIES:
        for seed in SEEDS:
            episode = Episode(task, seed)
            first = briefing_for(episode.observation, Play())
            later = (briefing_for(step.observation) for step in episode.rollout(policy) if not step.done)
            situations += [len(tokenizer.encode(briefing.situation())) for briefing in (first, *later)]
    return len(tokenizer.encode(first.rules())), situations


if __name__ == "__main__":
    print("task | rules | a step, mean | a step, most")
    for task in sys.argv[1:] or [task for each in registry.environments() for task in each.tasks]:
        rules, situations = count_tokens(task)
        print(f"{task} | {rules:,} | {mean(situations):,.0f} | {max(situations):,}")
