"""The manual's recipes, on a model that is small enough to train in seconds."""

import importlib
import json
import os
import runpy
import shutil
import sys
from pathlib import Path

import pytest

from supplymind import Episode, Results
from supplymind_agents.llm import TextEnv, decisions, export_chats, read_chats

pytestmark = pytest.mark.integration

EXAMPLES = Path(__file__).parents[2] / "agents/examples"
TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


def recipe(name, *arguments):
    pytest.importorskip("trl")
    trainer = runpy.run_path(str(EXAMPLES / name))["make_trainer"](*map(str, arguments))
    trainer.args.disable_tqdm = True
    return trainer


def tiny_model(folder, chats):
    transformers, tokenizers = pytest.importorskip("transformers"), pytest.importorskip("tokenizers")
    pieces = tokenizers.ByteLevelBPETokenizer()
    texts = [message["content"] for row in read_chats(chats) for message in row["prompt"] + row["completion"]]
    pieces.train_from_iterator(
        texts, 600, special_tokens=["<|pad|>", "<|start|>", "<|end|>"], show_progress=False
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer,
        pad_token="<|pad|>",
        bos_token="<|start|>",
        eos_token="<|end|>",
        chat_template=TEMPLATE,
    )
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    transformers.set_seed(0)
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), pad_token_id=0, eos_token_id=2, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """A folder with terse chats of easy_dispatch, and a model that has learned them."""
    folder = tmp_path_factory.mktemp("tuned")
    export_chats("adaptive", "easy_dispatch", folder / "chats.jsonl", episodes=16, history=0, terse=True)
    trainer = recipe(
        "fine_tune.py", tiny_model(folder / "new", folder / "chats.jsonl"), folder / "chats.jsonl", folder
    )
    trainer.args.num_train_epochs, trainer.args.learning_rate = 12, 1e-2
    trainer.train()
    trainer.save_model()
    return folder


def test_the_loss_is_on_the_last_answer_alone_however_long_the_chat(tmp_path):
    chats = tmp_path / "chats.jsonl"
    export_chats("reactive", "cooperative_restock", chats, episodes=1, history=1)
    trainer = recipe("fine_tune.py", tiny_model(tmp_path / "model", chats), chats, tmp_path / "out")
    learned = []
    for batch in trainer.get_train_dataloader():
        assert batch["attention_mask"].sum(dim=1).min() > 1024
        learned += [trainer.processing_class.decode(labels[labels != -100]) for labels in batch["labels"]]
    answers = [json.loads(line)["messages"][-1]["content"] for line in chats.read_text().splitlines()]
    assert sorted(learned) == sorted(f"{answer}<|end|>" for answer in answers)


def test_a_model_tuned_on_chats_plays_every_round_in_text_env(tuned):
    model = pytest.importorskip("transformers").pipeline("text-generation", str(tuned))
    env, told = TextEnv("easy_dispatch", retries=0, history=0, terse=True), []
    env.reset(seed=0)
    while env.messages:
        (chat,) = model(env.messages, max_new_tokens=40, do_sample=False)
        told.append(env.act(chat["generated_text"][-1]["content"]))
    assert (len(told), env.episode.steps) == (5, 6)
    assert not any("You did nothing" in text for text in told)


def test_grpo_rewards_decisions_of_every_round_by_whole_episodes(tuned, tmp_path, monkeypatch):
    first_episode = tmp_path / "chats.jsonl"
    first_episode.write_text("\n".join((tuned / "chats.jsonl").read_text().splitlines()[:5]))
    trainer = recipe("reinforce.py", tuned, first_episode, tmp_path / "out", "adaptive", "easy_dispatch")
    trainer.args.num_train_epochs = 3
    rounds, asked, learned = [], set(), []
    reward_of, compute_loss = decisions.reward_of, trainer.compute_loss

    def counted(episode, kind):
        rounds.append(episode.steps)
        return reward_of(episode, kind)

    def watched(model, inputs, **more):
        decode = trainer.processing_class.decode
        asked.update(decode(ids).partition("Round ")[2][0] for ids in inputs["prompt_ids"])
        pairs = zip(inputs["completion_ids"], inputs["completion_mask"], strict=True)
        learned.extend(decode(ids[mask.bool()]) for ids, mask in pairs)
        return compute_loss(model, inputs, **more)

    monkeypatch.setattr(decisions, "reward_of", counted)
    monkeypatch.setattr(trainer, "compute_loss", watched)
    before = [weights.clone() for weights in trainer.model.parameters()]
    trainer.train()
    assert rounds == [Episode("easy_dispatch").play("noop").steps] * (3 * 2 * 16)
    assert asked == set("01234")
    assert len(learned) == len(rounds) and not any("<|start|>" in text for text in learned)
    assert sum(text.startswith('{"moves": ') and text.endswith("}<|end|>") for text in learned) > 0.8 * len(
        learned
    )
    assert any((old != new).any() for old, new in zip(before, trainer.model.parameters(), strict=True))


def test_the_whole_recipe_goes_on_after_an_interruption(tmp_path, monkeypatch, capsys):
    pytest.importorskip("gguf")
    transformers = pytest.importorskip("transformers")
    if not shutil.which("llama-server"):
        program, script = tmp_path / "llama-server", Path(__file__).with_name("llama_stand_in.py")
        program.write_text(f"#!{sys.executable}\n{script.read_text()}")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setenv("LLAMA_ARG_THREADS", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    whole = importlib.import_module("tune_orchestrator")
    monkeypatch.setitem(whole.ASKED, "max_tokens", 4)  # so that even its failures are short
    monkeypatch.setattr(whole, "SAVE_STEPS", 2)
    export_chats(whole.Teacher, whole.TASK, tmp_path / "chats.jsonl", episodes=2, terse=True, history=0)
    model, out = tiny_model(tmp_path / "tiny", tmp_path / "chats.jsonl"), tmp_path / "out"
    sizes = {"chats": 12, "corrected": 1, "decisions": 2, "cases": 2, "pool": "eval"}
    steps, step = [], transformers.Trainer.training_step

    def interrupted_once(trainer, *arguments):
        steps.append(trainer.state.global_step)
        if len(steps) == 10:  # a step has three batches
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    monkeypatch.setattr(transformers.Trainer, "training_step", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        whole.main(out, str(model), **sizes)
    whole.main(out, str(model), **sizes)
    assert steps[9:11] == [3, 2]  # from the checkpoint
    assert "over sft" in capsys.readouterr().out
    for stage in ("before", "sft", "grpo"):
        played = Results.load(out / f"{stage}-run").episodes
        assert list(played.decisions) == [30, 30] and not played.fallbacks.any()
    with pytest.raises(SystemExit, match="other settings"):
        whole.main(out, str(model), **sizes | {"chats": 5})
