"""What an environment's built-in policies achieve on one case."""

from typing import NamedTuple

from supplymind.harness.core.grading import Grade, grade
from supplymind.harness.core.policies import BASELINE, REFERENCE, find_policy, is_privileged
from supplymind.harness.episode import Episode, episode_of_case
from supplymind.harness.errors import UsageError


class Rung(NamedTuple):
    policy: str
    privileged: bool = False
    raw_reward: float | None = None
    normalized: float | None = None
    error: str | None = None  # why it cannot play this case


def ladder_around(episode: Episode, policy: str) -> list[Rung]:
    """The built-in policies on the case that `policy` has just played, and that one, from worst to best."""
    environment, lineup = episode.task.environment, episode.driver.lineup
    known: dict[str, Grade] = {policy: episode.grade()}
    is_plain = not (lineup.partners or episode.task.scenario.plugins())
    if (anchors := episode.case.anchors) and is_plain:  # these two have played it already
        known = {
            BASELINE: grade(anchors.baseline, anchors),
            REFERENCE: grade(anchors.reference, anchors),
        } | known

    def rung(name: str) -> Rung:
        try:
            privileged = is_privileged(find_policy(name, environment))
            if name not in known:
                again = episode_of_case(episode.task, episode.case, episode.seed, episode.pool, lineup=lineup)
                known[name] = again.play(name).grade()
        except UsageError as error:
            return Rung(name, error=str(error))
        return Rung(name, privileged, known[name].raw_reward, known[name].normalized)

    rungs = map(rung, dict.fromkeys([*(environment.ladder or environment.policies), policy]))
    return sorted(rungs, key=lambda rung: (rung.error is None, rung.raw_reward or 0.0))
