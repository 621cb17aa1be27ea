"""SupplyMind's tasks, for the modules that `environment.py` is built on."""

from supplymind.harness.core.tasks import Task, TaskLike, load_task

ENVIRONMENT_NAME = "supplymind"
DEFAULT_TASK = "scarcity_negotiation"


def load_network_task(task: TaskLike) -> Task:
    return load_task(task, environment=ENVIRONMENT_NAME)
