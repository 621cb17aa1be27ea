"""Plays the three tiers with a language model, and prints a line for each step.

API_BASE_URL, MODEL_NAME and HF_TOKEN name the model; without MODEL_NAME the baseline plays.
ENV_BASE_URL names a running server; without it the episodes run in this process.
"""

import argparse
import json
import os
import sys
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any

from supplymind.harness.core.models import parse_action
from supplymind.harness.core.policies import BASELINE, find_policy
from supplymind.harness.display.console import one_line
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError
from supplymind.harness.serving.remote import RemoteEpisode
from supplymind.harness.serving.wire import Wire, find_wire

ENVIRONMENT = ""
SUCCESS_SCORE = 0.5


def say(line: str) -> None:
    print(one_line(line), flush=True)


def flag(value: bool) -> str:
    return "true" if value else "false"


def open_episode(wire: Wire, task: str, seed: int) -> AbstractContextManager[Any]:
    address = os.environ.get("ENV_BASE_URL", "").strip()
    return closing(RemoteEpisode(address, wire, task, seed)) if address else nullcontext(Episode(task, seed))


def stand_in(policy: Any) -> str | None:
    """Says so when the move was not the model's own."""
    remarks = policy.remarks() if hasattr(policy, "remarks") else {}
    return next((f"{kind}: {remarks[kind]}" for kind in ("fallback", "forfeit") if kind in remarks), None)


def play(wire: Wire, task: str, seed: int, model: str) -> None:
    rewards: list[str] = []
    score = 0.0
    say(f"[START] task={task} env={ENVIRONMENT} model={model or 'baseline'}")
    try:
        policy: Any = find_policy("llm" if model else BASELINE, wire.environment)
        policy = policy() if isinstance(policy, type) else policy
        with open_episode(wire, task, seed) as episode:
            while not episode.done:
                move = parse_action(wire.environment.action_model, policy(episode.observation))
                action = move.model_dump(mode="json")
                step = episode.step(action)
                rewards.append(f"{step.reward:z.2f}")
                error = "; ".join(filter(None, [stand_in(policy), wire.complaint(step)]))
                say(
                    f"[STEP] step={len(rewards)} action={json.dumps(action, separators=(',', ':'))}"
                    f" reward={rewards[-1]} done={flag(step.done)} error={error or 'null'}"
                )
            score = episode.grade().score
    finally:
        say(
            f"[END] success={flag(score >= SUCCESS_SCORE)} steps={len(rewards)} score={score:.4f}"
            f" rewards={','.join(rewards)}"
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="picks each task's case")
    seed, model = parser.parse_args().seed, os.environ.get("MODEL_NAME", "").strip()
    if not model:
        print(f"No model is set (MODEL_NAME), so the baseline plays: {BASELINE}.", file=sys.stderr)
    # The original script lets the baseline play a step that has no legal reply, and says so in `error`.
    os.environ["LLM_FALLBACK"] = os.environ.get("LLM_FALLBACK", "").strip() or "on"
    wire, status = find_wire(ENVIRONMENT), 0
    for task in wire.tiers:
        try:
            play(wire, task, seed, model)
        except UsageError as error:
            print(f"error: {task}: {one_line(str(error))}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
