"""Teaches a model the answers in chats: python fine_tune.py MODEL chats.jsonl OUT [LEARNING_RATE]"""

import sys

import torch
from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from supplymind_agents.llm import read_chats


def make_trainer(model: str, chats: str, out: str, learning_rate: str = "3e-4") -> SFTTrainer:
    has_gpu = torch.cuda.is_available()
    settings = SFTConfig(
        out,
        max_length=None,  # by default a chat is cut at 1,024 tokens, and its answer comes last
        num_train_epochs=1,
        per_device_train_batch_size=8,
        learning_rate=float(learning_rate),
        warmup_steps=5,
        bf16=has_gpu,
        activation_checkpointing=has_gpu,
        model_init_kwargs={"dtype": "float32"},
        save_strategy="no",
    )
    # Rows of a prompt and a completion put the loss on the answer alone.
    return SFTTrainer(model, settings, train_dataset=Dataset.from_list(read_chats(chats)))


if __name__ == "__main__":
    trainer = make_trainer(*sys.argv[1:])
    trainer.train()
    trainer.save_model()
