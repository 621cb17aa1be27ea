"""GRPO on single decisions: python reinforce.py MODEL chats.jsonl OUT POLICY TASK [SEAT]"""

import sys
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from supplymind_agents.llm import DecisionReward, read_chats


def make_trainer(
    model: str,
    chats: str | list[Any],
    out: str,
    policy: Any,
    task: str,
    seat: str | None = None,
    **options: Any,
) -> GRPOTrainer:
    has_gpu = torch.cuda.is_available() and not options.get("use_cpu")
    settings: dict[str, Any] = {
        "max_completion_length": 1024,  # for one answer
        "num_train_epochs": 1,
        "per_device_train_batch_size": 16,
        "num_generations": 8,
        "learning_rate": 1e-5,
        "bf16": has_gpu,
        "activation_checkpointing": has_gpu,
        "model_init_kwargs": {"dtype": "float32"},
        "save_strategy": "no",
    }
    rows = Dataset.from_list(read_chats(chats) if isinstance(chats, str) else chats)
    reward, config = DecisionReward(policy, task, seat=seat), GRPOConfig(out, **settings | options)
    return GRPOTrainer(model, reward, config, train_dataset=rows.remove_columns("completion"))


if __name__ == "__main__":
    trainer = make_trainer(*sys.argv[1:])
    trainer.train()
    trainer.save_model()
