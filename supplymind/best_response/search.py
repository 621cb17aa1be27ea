"""Best-reply dynamics: one site at a time looks for a character that pays it more, until none finds one."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from supplymind.best_response.moves import Character, Move, characters_of, moved, moves_from, with_characters
from supplymind.envs.games import Games
from supplymind.game.scenario import ORCHESTRATOR, Scenario
from supplymind.harness.core.lineups import Partner
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import ScenarioError

TRIALS, MOVES_A_TRIAL = 36, 4  # characters that are screened, and the changes in each
BLOCKS, BLOCK = 3, 4  # sets of cases among which the trials are shared out, and the cases in each
COMBINED = (1, 2, 4, 8)  # how many of the most promising moves the finalists make
FINAL, PROOF = 12, 40  # cases for each finalist, and fresh ones for the winner
SURE = 2.0  # standard errors that a gain must have to count
FIRST_WAREHOUSE = 2  # among the agents


def play(scenario: Scenario, orchestrator: Partner, case_seeds: Any) -> Any:
    """Each case's total utilities: cases × agents."""
    games = Games(Task(scenario), len(case_seeds), (), {ORCHESTRATOR: orchestrator})
    games.start(np.array(case_seeds, np.uint64))
    return games.utilities("total")


class Search:
    """It plays `train` cases only. `characters` has the replies so far; other sites are as dealt."""

    def __init__(
        self, scenario: Scenario, orchestrator: Partner, seed: int, tick: Callable[[], None]
    ) -> None:
        self._scenario, self._orchestrator, self._tick = scenario, orchestrator, tick
        self._rng = np.random.default_rng(seed)
        self.characters: dict[str, Character] = {}
        self.episodes = 0

    def run(self, episodes: int) -> bool:
        """Whether every site in turn has failed to gain before the episodes were used up."""
        sites, content, turn = list(self._scenario.warehouses), 0, 0
        while content < len(sites) and self.episodes < episodes:
            content = 0 if self._improve(sites[turn % len(sites)]) else content + 1
            turn += 1
        return content == len(sites)

    def _cases(self, count: int) -> list[int]:
        task = Task(self._scenario)
        return [task.case(seed, "train").seed for seed in self._rng.integers(2**63, size=count).tolist()]

    def _utilities(self, site: str, character: Character | None, cases: Sequence[int]) -> Any:
        """The site's, with the others as they are. NaN for a character that the scenario format refuses."""
        characters = self.characters | {site: character} if character else self.characters
        try:
            scenario = with_characters(self._scenario, characters)
        except ScenarioError:
            return np.full(len(cases), np.nan)
        self.episodes += len(cases)
        for _ in cases:
            self._tick()
        column = FIRST_WAREHOUSE + list(scenario.warehouses).index(site)
        return play(scenario, self._orchestrator, cases)[:, column]

    def _best(self, site: str, characters: list[Character]) -> Character:
        cases = self._cases(FINAL)
        unlike = [each for index, each in enumerate(characters) if each not in characters[:index]]
        return unlike[np.nanargmax([self._utilities(site, each, cases).mean() for each in unlike])]

    def _improve(self, site: str) -> bool:
        """Takes on the best character that it finds, if that is surely better than its own."""
        others = [character for other, character in self.characters.items() if other != site][-4:]
        base = self.characters.get(site) or self._best(site, [*others, *characters_of(self._scenario)])
        finalists = self._promising(site, base) + (others if site in self.characters else [base])
        winner, cases = self._best(site, finalists), self._cases(PROOF)
        gains = self._utilities(site, winner, cases) - self._utilities(site, None, cases)
        if gains.mean() <= SURE * gains.std(ddof=1) / math.sqrt(PROOF) + 1e-9:
            return False
        self.characters.pop(site, None)
        self.characters[site] = winner
        return True

    def _promising(self, site: str, base: Character) -> list[Character]:
        """Tries several moves at once, and tells their effects apart by ridge regression."""
        moves: list[Move] = list(moves_from(base, self._scenario))
        blocks = [self._cases(BLOCK) for _ in range(BLOCKS)]
        usual = [self._utilities(site, base, cases).mean() for cases in blocks]
        deck = np.concatenate([self._rng.permutation(len(moves)) for _ in range(TRIALS)])
        tried, made, gains = [], [], []
        for trial, drawn in enumerate(deck[: TRIALS * MOVES_A_TRIAL].reshape(TRIALS, -1)):
            chosen = list({moves[index][0]: index for index in drawn}.values())
            character = moved(base, [moves[index] for index in chosen])
            gain = self._utilities(site, character, blocks[trial % BLOCKS]).mean() - usual[trial % BLOCKS]
            if not math.isnan(gain):
                tried.append(character)
                made.append(np.isin(np.arange(len(moves)), chosen))
                gains.append(gain)
        if not tried:
            return [base]
        design, centred = np.array(made) - np.mean(made, axis=0), np.array(gains) - np.mean(gains)
        effects = np.linalg.solve(design.T @ design + np.eye(len(moves)), design.T @ centred)
        ranked = [moves[index] for index in np.argsort(-effects) if effects[index] > 0]
        combined = [moved(base, ranked[:count]) for count in COMBINED]
        return combined + [tried[index] for index in np.argsort(gains)[-2:]]
