"""Says which episode an evaluation is waiting for, when none has ended for a while."""

import threading
import time
from typing import Self

from supplymind.harness.display.progress import say
from supplymind.harness.evaluation.jobs import Job, JobKey

PATIENCE = 20.0  # seconds; it doubles with each notice, so that a slow policy does not fill the log


class Watch:
    def __init__(self) -> None:
        self._under_way: dict[JobKey, Job] = {}
        self._last_end = time.monotonic()
        self._over = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._look_on, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()

    def start(self, job: Job) -> None:
        self._under_way[job.key] = job

    def finish(self, job: Job) -> None:
        del self._under_way[job.key]
        self._last_end = time.monotonic()

    def _look_on(self) -> None:
        patience = PATIENCE
        while not self._over.wait(PATIENCE / 20):
            waited, jobs = time.monotonic() - self._last_end, list(self._under_way.values())
            if jobs and waited >= patience:
                task, policy, seed = jobs[0].key
                advice = " To limit an episode: --timeout SECONDS, or timeout=." * (jobs[0].timeout is None)
                awaited = f"{policy} on {task}, seed {seed}"
                say(f"No episode has ended for {waited:.0f} s. Waiting for {awaited}.{advice}")
                patience *= 2
