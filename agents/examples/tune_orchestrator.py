"""Tunes a language model as the orchestrator, and grades it before and after: python tune_orchestrator.py OUT

It needs the `tune` extra and llama.cpp's `llama-server`. The same command goes on after an interruption.
"""

import json
import random
import runpy
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import fine_tune
import httpx
import pandas as pd
import reinforce
import scipy.stats
import torch
import typer
from terse_teacher import Teacher, teach
from tqdm import tqdm

import supplymind
from supplymind_agents.llm import LlmPolicy, TextEnv

TASK, ROUNDS = "scarcity_negotiation", 30
ASKED: dict[str, Any] = {"temperature": 0, "max_tokens": 48}
CHATS_A_CASE = 8  # neighbouring rounds are much alike
AT_ONCE = 10  # episodes
SAVE_STEPS = 40

Rows = list[dict[str, Any]]


def play(answer: Callable[[list[Any]], list[str]], seeds: range) -> Rows:
    """Plays `train` cases side by side. Each step gives a row with the teacher's answer to it."""
    envs = [TextEnv(TASK, terse=True, history=0, retries=0) for _ in seeds]
    for env, seed in zip(envs, seeds, strict=True):
        env.reset(seed=seed)
    rows = []
    for step in tqdm(range(ROUNDS), "playing"):
        for env, seed, reply in zip(envs, seeds, answer([env.messages for env in envs]), strict=True):
            lesson = {"role": "assistant", "content": teach(env.messages)}
            about = {"pool": "train", "seed": seed, "step": step, "is_right": reply == lesson["content"]}
            rows.append({"prompt": env.messages, "completion": [lesson], **about})
            env.act(reply)  # type: ignore[arg-type]
    return rows


def lessons(count: int, first_seed: int) -> Rows:
    seeds = range(first_seed, first_seed + count // CHATS_A_CASE + 1)
    return random.Random(0).sample(play(lambda chats: list(map(teach, chats)), seeds), count)


def corrections(model: Path, cases: int, first_seed: int) -> Rows:
    """The steps of the model's own play at which it did not answer as the teacher would (DAgger)."""
    with served(str(model), model) as url, ThreadPoolExecutor(AT_ONCE) as threads:

        def ask(chat: list[Any]) -> str:
            reply = httpx.post(f"{url}/chat/completions", json={"messages": chat, **ASKED}, timeout=None)
            return reply.raise_for_status().json()["choices"][0]["message"]["content"]

        rows = play(lambda chats: list(threads.map(ask, chats)), range(first_seed, first_seed + cases))
    mistakes = [row for row in rows if not row["is_right"]]
    print(f"{len(mistakes)} of {len(rows)} answers differ from the teacher's.")
    return mistakes or rows


def train(out: Path, make_rows: Callable[[], Rows], make_trainer: Callable[[Rows, str], Any]) -> None:
    """The folder gets its name once the model is whole. Until then, its rows and checkpoint are kept."""
    if out.exists():
        return
    print(f"Training {out}")
    draft, chats = out.with_suffix(".partial"), out.with_suffix(".json")
    if not chats.exists():
        chats.with_suffix(".tmp").write_text(json.dumps(make_rows()))
        chats.with_suffix(".tmp").rename(chats)
    trainer = make_trainer(json.loads(chats.read_text()), str(draft))
    if trainer.args.use_cpu:  # the lower layers stay as they are, which saves nearly a third of the work
        body = trainer.model.base_model
        for part in (body.embed_tokens, *body.layers[: len(body.layers) // 2]):
            part.requires_grad_(False)
    whole = [state.parent for state in draft.glob("checkpoint-*/trainer_state.json")]
    trainer.train(
        resume_from_checkpoint=str(max(whole, key=lambda it: it.stat().st_mtime)) if whole else None
    )
    trainer.save_model()
    for checkpoint in draft.glob("checkpoint-*"):
        shutil.rmtree(checkpoint)
    draft.rename(out)


@contextmanager
def served(model: str, place: Path) -> Iterator[str]:
    """The address of llama.cpp with this model, at 8 bits a weight. Its file and log lie beside `place`."""
    weights, log = place.with_suffix(".gguf"), place.with_suffix(".log")
    runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/to_gguf.py"))["convert"](
        model, weights, "Q8_0"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --parallel {AT_ONCE} --ctx-size {AT_ONCE * 512} --cache-ram 0"
    with log.open("w") as file:
        server = subprocess.Popen(["llama-server", "-m", weights, *options.split()], stdout=file, stderr=file)
    try:
        while server.poll() is None:
            with suppress(httpx.TransportError):
                if httpx.get(f"http://127.0.0.1:{port}/health").is_success:
                    break
            time.sleep(0.5)
        else:
            raise SystemExit(f"llama-server has stopped, and {log} says why.")
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        server.wait()


def grade(model: str, place: Path, label: str, cases: int, pool: str) -> pd.DataFrame:
    print(f"Grading {label}")
    with served(model, place) as url:
        policy = partial(
            LlmPolicy, label, base_url=url, terse=True, history=0, retries=0, timeout=3600, **ASKED
        )
        run = place.with_name(f"{place.name}-run")
        return supplymind.evaluate(
            {label: policy}, TASK, cases, pool=pool, out=run, concurrency=AT_ONCE
        ).episodes


def lead(differences: pd.Series) -> str:
    low, high = scipy.stats.ttest_1samp(differences, 0).confidence_interval()
    return f"{differences.mean():.3f} ({low:.3f} to {high:.3f})"


def main(
    out: Annotated[Path, typer.Argument(help="The folder for the models and the graded runs.")],
    model: Annotated[str, typer.Option(help="Any size of SmolLM2.")] = "HuggingFaceTB/SmolLM2-135M-Instruct",
    gpu: Annotated[bool, typer.Option(help="Train on a GPU, and all layers.")] = False,
    chats: Annotated[int, typer.Option(min=1, help="The teacher's decisions for SFT.")] = 640,
    corrected: Annotated[int, typer.Option(min=1, help="Cases in which the model is corrected.")] = 8,
    decisions: Annotated[int, typer.Option(min=2, help="Decisions for GRPO.")] = 24,
    cases: Annotated[int, typer.Option(min=2, help="Cases on which each model is graded.")] = 30,
    pool: Annotated[str, typer.Option(help="Their pool. Choose settings on eval.")] = "test",
) -> None:
    if not shutil.which("llama-server"):
        raise SystemExit("llama-server is not on the PATH. It comes with llama.cpp.")
    if gpu and not torch.cuda.is_available():
        raise SystemExit("--gpu needs a GPU that torch can use.")
    out.mkdir(parents=True, exist_ok=True)
    settings, kept = json.dumps([model, gpu, chats, corrected, decisions]), out / "settings.json"
    if kept.exists() and kept.read_text() != settings:
        raise SystemExit(f"{out} was begun with other settings, {kept.read_text()}. Name another folder.")
    kept.write_text(settings)

    common = {"use_cpu": not gpu, "save_strategy": "steps", "save_steps": SAVE_STEPS, "save_total_limit": 1}
    # On a CPU, a batch gains nothing, and its padding costs.
    sft = common | ({} if gpu else {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 3})
    grpo = common | {"save_steps": 4, "num_generations": 4, "per_device_train_batch_size": 8}
    grpo |= {"max_completion_length": ASKED["max_tokens"]}
    taught, tuned, reinforced = out / "taught", out / "sft", out / "grpo"
    train(taught, partial(lessons, chats, 0), partial(fine_tune.make_trainer, model, **sft))
    train(
        tuned,
        partial(corrections, taught, corrected, 100_000),
        partial(fine_tune.make_trainer, str(taught), learning_rate="1.5e-4", **sft),
    )
    train(
        reinforced,
        partial(lessons, decisions, 200_000),
        partial(reinforce.make_trainer, str(tuned), policy=Teacher, task=TASK, **grpo),
    )

    rivals = {"teacher": Teacher, "planner": "planner"}
    others = supplymind.evaluate(rivals, TASK, cases, pool=pool, workers=1).episodes.set_index("seed")
    scores, table = {name: others[others.policy == name].normalized for name in rivals}, {}
    for stage, source in {"before": model, "sft": tuned, "grpo": reinforced}.items():
        played = grade(str(source), out / stage, f"{Path(model).name}-{stage}", cases, pool).set_index("seed")
        table[stage] = {
            "legal moves": f"{1 - played.forfeits.sum() / played.decisions.sum():.1%}",
            "over reactive": lead(played.normalized),
            **{f"over {name}": lead(played.normalized - theirs) for name, theirs in scores.items()},
        }
        scores[stage] = played.normalized
    print(pd.DataFrame(table).fillna("").to_string())


if __name__ == "__main__":
    typer.run(main)
