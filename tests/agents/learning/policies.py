import numpy as np

import supplymind
from supplymind_agents.learning.networks import new_weights
from supplymind_agents.learning.policy import Saved
from supplymind_agents.learning.seats import seat_for, usual_design


def lively(task, seed=0, role=None, **design):
    """Untrained, but with actions that depend on what it sees."""
    scenario = supplymind.load_task(task).scenario
    design = usual_design(scenario.environment, role)._replace(**{"memory": True} | design)
    seat = seat_for(scenario, design)
    weights = new_weights(seat.network, seat.example(), seed)
    loud = {name: 60 * array for name, array in weights.items() if "levers" in name or "action" in name}
    rng = np.random.default_rng(seed)  # the layers of the talks start at 0
    loud |= {
        name: rng.normal(0, 0.03, array.shape).astype("f4")
        for name, array in weights.items()
        if "talk" in name
    }
    return Saved(scenario, design, weights | loud)


def saved_file(folder, task="easy_dispatch", seed=0, **design):
    lively(task, seed, **design).write(folder / "policy.npz", {})
    return str(folder / "policy.npz")
