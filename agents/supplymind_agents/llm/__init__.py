"""Language models in any seat: a policy, a text environment for training, and chats for fine-tuning."""

from supplymind_agents.llm.chats import export_chats
from supplymind_agents.llm.client import ModelUnavailableError
from supplymind_agents.llm.policy import LlmPolicy
from supplymind_agents.llm.text_env import TextEnv

__all__ = ["LlmPolicy", "ModelUnavailableError", "TextEnv", "export_chats"]
