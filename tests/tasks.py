"""The tasks that are put through every view. A population differs from its base task only in its partners."""

from supplymind.environment import POPULATIONS

# These compile a second engine, so only integration tests put them through the envs.
WITH_TALKS = ("open_bargaining", "good_faith")


def main_tasks(environment):
    return [task for task in environment.tasks if task not in (*POPULATIONS, *WITH_TALKS)]
