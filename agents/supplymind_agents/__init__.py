"""Heuristic, learned and LLM policies."""
