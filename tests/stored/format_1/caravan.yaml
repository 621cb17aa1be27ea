extends: task_easy
