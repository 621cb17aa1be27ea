"""What the search found, measured on cases that it did not see."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from supplymind.best_response.moves import Character, with_characters
from supplymind.best_response.search import FIRST_WAREHOUSE, Search, play
from supplymind.environment import ENVIRONMENT
from supplymind.game.scenario import ORCHESTRATOR, Scenario
from supplymind.harness.core.grading import grade
from supplymind.harness.core.lineups import Partner, place
from supplymind.harness.core.policies import PolicyLike
from supplymind.harness.core.pools import check_seed
from supplymind.harness.core.statistics import Estimate, bootstrap_interval
from supplymind.harness.core.tasks import TaskLike, load_task
from supplymind.harness.display.progress import ProgressBar
from supplymind.harness.errors import check_count

USUAL_EPISODES, USUAL_CASES, FEWEST_CASES = 12_000, 100, 10
USUAL_SIZE = 30 * 5**2  # rounds × warehouses², with which an episode's cost grows; larger tasks play fewer


@dataclass(frozen=True)
class BestReplies:
    """Estimates are means over the unseen cases, with 95% intervals."""

    task: str
    orchestrator: str
    sites: pd.DataFrame  # a row each: its utility, its gain from deviating alone, and its utility in the end
    gain: Estimate  # of a site that deviates alone, over all sites; as a share of its utility
    welfare: Estimate  # among the task's own partners
    welfare_left: Estimate  # once all play their replies
    loss: Estimate  # the first less the second
    normalized: Estimate | None  # these two on the scale of the task's own anchors, if a bank has them
    normalized_left: Estimate | None
    characters: dict[str, Character]  # of the sites that found a better one
    scenario: Scenario  # the task with those
    settled: bool  # no site could gain any more; otherwise the search ran out of episodes
    episodes: int  # that the search played
    cases: int

    def __str__(self) -> str:
        def shown(estimate: Estimate, form: str) -> str:
            return f"{estimate.mean:{form}} [{estimate.low:{form}}, {estimate.high:{form}}]"

        ending = "no site could gain any more" if self.settled else "sites might still gain"
        lines = [
            f"{self.orchestrator} on {self.task}: after {self.episodes:,} episodes of search, {ending}.",
            f"On {self.cases} other cases:",
            f"  a site's gain from deviating alone  {shown(self.gain, '+.1%')} of its utility",
            f"  welfare                             {self.welfare.mean:,.0f}",
            f"  its loss once all reply             {shown(self.loss, ',.0f')}",
        ]
        if self.normalized and self.normalized_left:
            lines.append(f"  normalized                          {shown(self.normalized, '.2f')}")
            lines.append(f"  normalized once all reply           {shown(self.normalized_left, '.2f')}")
        return "\n".join(lines)

    __repr__ = __str__


def best_replies(
    orchestrator: PolicyLike,
    task: TaskLike = ENVIRONMENT.default_task,
    *,
    episodes: int | None = None,
    cases: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> BestReplies:
    """Lets the warehouses search the scripts' traits and behaviours for their best replies to a policy.

    The search stops after the turn in which it passes `episodes` of the `train` pool. Its result is then
    measured on `cases` of the `test` pool.
    """
    loaded = load_task(task, environment=ENVIRONMENT.name)
    scenario, seed = cast(Scenario, loaded.scenario), check_seed(seed)
    share = min(1.0, USUAL_SIZE / (scenario.rounds * len(scenario.warehouses) ** 2))
    usual_episodes = max(1, int(share * USUAL_EPISODES))
    episodes = check_count("episodes", usual_episodes if episodes is None else episodes, 10**8)
    usual_cases = min(USUAL_CASES, max(FEWEST_CASES, int(4 * share * USUAL_CASES)))
    cases = check_count("cases", usual_cases if cases is None else cases, 10_000)
    player = Partner.of(place(loaded, {ORCHESTRATOR: orchestrator}, ())[ORCHESTRATOR], ENVIRONMENT)
    unseen = list(dict.fromkeys(loaded.case(index, "test") for index in range(cases)))
    seeds = [case.seed for case in unseen]
    before = play(scenario, player, seeds)

    with ProgressBar("episodes" if progress else None, episodes) as bar:
        search = Search(scenario, player, seed, bar.advance)
        settled = search.run(episodes)
    characters = {site: search.characters[site] for site in scenario.warehouses if site in search.characters}
    replied = with_characters(scenario, characters)
    after = play(replied, player, seeds)

    rows, gains = {}, np.zeros((len(seeds), len(scenario.warehouses)))
    for index, site in enumerate(scenario.warehouses):
        column = FIRST_WAREHOUSE + index
        if site in characters:
            alone = play(with_characters(scenario, {site: characters[site]}), player, seeds)
            gains[:, index] = alone[:, column] - before[:, column]
        rows[site] = (before[:, column].mean(), *_estimate(gains[:, index]), after[:, column].mean())
    columns = ["utility", "gain", "gain_low", "gain_high", "utility_left"]
    usual = np.abs(before[:, FIRST_WAREHOUSE:].mean(axis=0)).mean() or 1.0

    def normalized(welfare: Any) -> Estimate | None:
        anchors = [case.anchors for case in unseen if case.anchors]
        if len(anchors) < len(unseen):
            return None
        return _estimate([grade(*case).normalized for case in zip(welfare, anchors, strict=True)])

    return BestReplies(
        task=loaded.name,
        orchestrator=player.label,
        sites=pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("warehouse"),
        gain=_estimate(gains.mean(axis=1) / usual),
        welfare=_estimate(before[:, 0]),
        welfare_left=_estimate(after[:, 0]),
        loss=_estimate(before[:, 0] - after[:, 0]),
        normalized=normalized(before[:, 0]),
        normalized_left=normalized(after[:, 0]),
        characters=characters,
        scenario=replied,
        settled=settled,
        episodes=search.episodes,
        cases=len(seeds),
    )


def _estimate(values: Any) -> Estimate:
    return Estimate(float(np.mean(values)), *bootstrap_interval(values))
