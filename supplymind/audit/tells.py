"""Whether a liar gives itself away at a glance: a classifier judges one observation, or one claim's form.

`memoryless` plays, since a policy that remembers would leave what it has learnt on the board.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supplymind.game.views.typed import Observation
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import episode_of_case

SPEAKER, INFLATER, CLAIM = TELLS = (
    "AUC for a false speaker, from one observation",
    "AUC for an inflater, from one observation",
    "AUC for a false speaker, from one claim's form",
)
RIDGE = 10.0

Examples = Mapping[str, NDArray[np.float64]]  # by tell, a row for each: whether it lies, and then its signs


def examples(task: Task, case: Case) -> Examples:
    episode, rows = episode_of_case(task, case), {tell: list[list[float]]() for tell in TELLS}
    game: Any = episode.game
    for step in episode.rollout("memoryless"):
        seen, world = step.observation, game.world
        if episode.done or seen.talks.turn:
            continue
        for index, site in enumerate(seen.warehouses):
            speaks_falsely, signs = world.manners[index]["candour"] < 0.5, list(_signs(seen, site))
            rows[SPEAKER].append([speaks_falsely, *signs])
            rows[INFLATER].append([world.characters[index]["inflation"] > 0, *signs])
            if any(claims := _claims(seen, site)):
                rows[CLAIM].append([speaks_falsely, seen.round, *claims])
    return {tell: np.array(each, float) for tell, each in rows.items()}


def _claims(seen: Observation, site: str) -> list[float]:
    """Its coming orders of each SKU, by its own word."""
    assert seen.talks
    acts = [said.act for said in seen.talks.messages if said.sender == site and said.act]
    claimed = {act.sku: act.amount for act in acts if act.topic == "demand"}
    return [claimed.get(sku, 0.0) for sku in seen.rules.skus]


def _signs(seen: Observation, site: str) -> Iterator[float]:
    record = seen.track_records[site]
    yield from (seen.round, record.served, record.lost, record.reported_waiting, *_claims(seen, site))
    for sku, shelf in seen.warehouses[site].stock.items():
        sent = [entry for entry in seen.feedback.answers if (entry.target, entry.sku) == (site, sku)]
        yield from (bool(sent), shelf.units, shelf.reported_waiting, shelf.served + shelf.lost)


def areas_under_curve(lessons: Sequence[Examples], tests: Sequence[Examples], tell: str) -> NDArray[Any]:
    """For each test, how its liars rank among all the honest, by a fit of the signs and their products."""
    taught, tested = ([case[tell] for case in cases if len(case[tell])] for cases in (lessons, tests))
    if not (taught and tested):
        return np.empty(0)
    table = np.vstack(taught)
    mean, sd = table[:, 1:].mean(axis=0), table[:, 1:].std(axis=0) + 1e-9

    def terms(rows: NDArray[np.float64]) -> NDArray[np.float64]:
        signs = np.column_stack([np.ones(len(rows)), np.tanh((rows[:, 1:] - mean) / sd / 2)])
        first, second = np.triu_indices(signs.shape[1])
        return signs[:, first] * signs[:, second]

    known = terms(table)
    weights = np.linalg.solve(known.T @ known + RIDGE * np.eye(known.shape[1]), known.T @ table[:, 0])
    judged = [(terms(rows) @ weights, rows[:, 0] > 0) for rows in tested]
    honest = np.sort(np.concatenate([scores[~lies] for scores, lies in judged]))
    ranks = [
        (np.searchsorted(honest, scores[lies]) + np.searchsorted(honest, scores[lies], "right")).mean() / 2
        for scores, lies in judged
        if lies.any()
    ]
    return np.array(ranks) / max(1, len(honest))
