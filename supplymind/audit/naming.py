"""How soon a site's personality shows: a classifier names it from what `adaptive` has believed so far.

`adaptive` knows no list of personalities. The classifier does, and is fitted to other cases, for each look.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from supplymind.harness.core.policies import find_policy
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import episode_of_case

LOOKS = {"second look": 2, "last round": None}  # how many observations it has had
SPELLS = 4  # into which the rounds so far are cut, so that a change of character shows
OWN_SHARE = 0.6  # of a personality's covariance; the rest is that of all of them, which steadies it


class Sighting(NamedTuple):
    """One case."""

    personalities: NDArray[np.int64]  # by site
    signs: dict[str, NDArray[np.float64]]  # by look: a row for each site


def sight(task: Task, case: Case) -> Sighting:
    adaptive: Any = find_policy("adaptive", task.environment)
    policy, episode = adaptive(), episode_of_case(task, case)
    game: Any = episode.game
    while not episode.done:
        episode.step(policy(episode.observation))
    beliefs = policy.beliefs()
    beliefs["price"], beliefs["price_high"] = (
        np.log(beliefs.price),
        np.log(beliefs.price_high / beliefs.price),
    )
    beliefs["inflation"] = np.log1p(beliefs.inflation)
    columns = ["price", "price_high", "inflation", "reciprocates", "bluffs", "trust"]
    history = beliefs[columns].to_numpy().reshape(game.scenario.rounds, -1, len(columns))
    signs = {look: _signs(history[:rounds]) for look, rounds in LOOKS.items()}
    return Sighting(game.world.characters["personality"].astype(np.int64), signs)


def _signs(history: NDArray[np.float64]) -> NDArray[np.float64]:
    spells = np.array_split(history, min(SPELLS, len(history)))
    return np.hstack([spell.mean(axis=0) for spell in spells])


def shares_named(lessons: list[Sighting], tests: list[Sighting], look: str) -> NDArray[np.float64]:
    """For each test, the share of its sites that are named rightly, by quadratic discriminant analysis."""
    from scipy.stats import multivariate_normal

    signs = np.vstack([lesson.signs[look] for lesson in lessons])
    labels = np.concatenate([lesson.personalities for lesson in lessons])
    kinds = np.unique(labels)
    groups = [signs[labels == kind] for kind in kinds]
    covariances = [np.cov(group.T, bias=True) for group in groups]
    shared = (1 - OWN_SHARE) * np.mean(covariances, axis=0) + 1e-4 * np.eye(signs.shape[1])
    tested = np.vstack([test.signs[look] for test in tests])
    fits = [
        np.log(len(group)) + multivariate_normal(group.mean(axis=0), OWN_SHARE * own + shared).logpdf(tested)
        for group, own in zip(groups, covariances, strict=True)
    ]
    named = kinds[np.argmax(fits, axis=0)].reshape(len(tests), -1)
    return np.mean(named == [test.personalities for test in tests], axis=1)
