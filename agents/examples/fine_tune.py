"""Teaches a model the answers in chats: python fine_tune.py MODEL chats.jsonl OUT [LEARNING_RATE]"""

import sys
from typing import Any

import torch
from datasets import Dataset
from torch.nn.functional import cross_entropy
from trl import SFTConfig, SFTTrainer

from supplymind_agents.llm import read_chats


class AnswerTrainer(SFTTrainer):
    """Without a GPU, TRL computes logits for the prompt too. In a small model, that is much of the work."""

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        labels = inputs["labels"]
        start = int((labels != -100).any(dim=0).nonzero()[0])
        outputs = model(inputs["input_ids"], logits_to_keep=labels.shape[1] - start + 1)
        logits = outputs.logits
        losses = cross_entropy(logits[:, :-1].flatten(0, 1), labels[:, start:].flatten(), reduction="sum")
        loss = losses / (num_items_in_batch or (labels != -100).sum())
        return (loss, outputs) if return_outputs else loss


def make_trainer(
    model: str, chats: str | list[Any], out: str, learning_rate: str = "3e-4", **options: Any
) -> SFTTrainer:
    has_gpu = torch.cuda.is_available() and not options.get("use_cpu")
    settings: dict[str, Any] = {
        "max_length": None,  # by default a chat is cut at 1,024 tokens, and its answer comes last
        "num_train_epochs": 1,
        "per_device_train_batch_size": 8,
        "learning_rate": float(learning_rate),
        "warmup_steps": 5,
        "bf16": has_gpu,
        "activation_checkpointing": has_gpu,
        "model_init_kwargs": {"dtype": "float32"},
        "save_strategy": "no",
    }
    # Rows of a prompt and a completion put the loss on the answer alone.
    rows = Dataset.from_list(read_chats(chats) if isinstance(chats, str) else chats)
    trainer = SFTTrainer if has_gpu else AnswerTrainer
    return trainer(model, SFTConfig(out, **settings | options), train_dataset=rows)


if __name__ == "__main__":
    trainer = make_trainer(*sys.argv[1:])
    trainer.train()
    trainer.save_model()
