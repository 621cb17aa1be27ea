"""Reinforcement learning for any task: training with PPO, and trained policies that play on NumPy."""

from supplymind_agents.learning.policy import Learned
from supplymind_agents.learning.training import Training, train

__all__ = ["Learned", "Training", "train"]
