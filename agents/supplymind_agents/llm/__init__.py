"""Language models in any seat: policies, a text environment, and chats and rewards for fine-tuning."""

from supplymind_agents.llm.chats import export_chats, read_chats
from supplymind_agents.llm.decisions import DecisionReward
from supplymind_agents.llm.failures import ModelUnavailableError
from supplymind_agents.llm.policy import AssistedLlmPolicy, LlmPolicy, TextPolicy
from supplymind_agents.llm.text_env import TextEnv

__all__ = [
    "AssistedLlmPolicy",
    "DecisionReward",
    "LlmPolicy",
    "ModelUnavailableError",
    "TextEnv",
    "TextPolicy",
    "export_chats",
    "read_chats",
]
