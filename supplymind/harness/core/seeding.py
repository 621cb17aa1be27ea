"""Makes a user's policy repeatable, even if it draws from the global random generators."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from supplymind.harness.core.rng import mix


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seeds Python's, NumPy's and PyTorch's generators, and restores them afterwards."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        random.seed(mix(seed))
        np.random.seed(mix(seed) >> 32)
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(mix(seed))
        yield
