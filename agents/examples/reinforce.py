"""GRPO on single decisions: python reinforce.py MODEL chats.jsonl OUT POLICY TASK"""

import sys

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from supplymind_agents.llm import DecisionReward, read_chats


def make_trainer(model: str, chats: str, out: str, policy: str, task: str) -> GRPOTrainer:
    has_gpu = torch.cuda.is_available()
    settings = GRPOConfig(
        out,
        max_completion_length=1024,  # for one answer
        num_train_epochs=1,
        per_device_train_batch_size=16,
        num_generations=8,
        learning_rate=1e-5,
        bf16=has_gpu,
        activation_checkpointing=has_gpu,
        model_init_kwargs={"dtype": "float32"},
        save_strategy="no",
    )
    rows = Dataset.from_list(read_chats(chats)).remove_columns("completion")
    return GRPOTrainer(model, DecisionReward(policy, task), settings, train_dataset=rows)


if __name__ == "__main__":
    trainer = make_trainer(*sys.argv[1:])
    trainer.train()
    trainer.save_model()
