"""Reinforcement learning for any task: training with PPO, and trained policies that play on NumPy."""

from supplymind_agents.learning.policy import Learned, load_policy
from supplymind_agents.learning.training import Training, train

__all__ = ["Learned", "Training", "load_policy", "train"]
