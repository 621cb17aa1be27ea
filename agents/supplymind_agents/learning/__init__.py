"""Learning for any seat: training by imitation and PPO, policies that play on NumPy, and offline data."""

from supplymind_agents.learning.datasets import collect
from supplymind_agents.learning.policy import Learned, Trained
from supplymind_agents.learning.training import Training, train

__all__ = ["Learned", "Trained", "Training", "collect", "train"]
