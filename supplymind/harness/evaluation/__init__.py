"""Plays policies on the same cases, and says how far the results can be trusted."""

from supplymind.harness.evaluation.results import Results
from supplymind.harness.evaluation.runner import cross_play, evaluate

__all__ = ["Results", "cross_play", "evaluate"]
