"""How far an orchestrator can be played: the warehouses search for their best replies to it."""

from supplymind.best_response.outcome import BestReplies, best_replies

__all__ = ["BestReplies", "best_replies"]
