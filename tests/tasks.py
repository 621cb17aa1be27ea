"""The tasks that are put through every view. A population differs from its base task only in its partners."""

from supplymind.environment import POPULATIONS


def main_tasks(environment):
    return [task for task in environment.tasks if task not in POPULATIONS]
