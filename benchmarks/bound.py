"""How far the reference gets toward the hindsight bound: python benchmarks/bound.py [CASES] [TASK...]"""

import sys
import time
from statistics import mean, median

from supplymind import Episode
from supplymind.bound import hindsight_bound
from supplymind.game import Game

STANDARD_TASKS = ["cooperative_restock", "scarcity_negotiation", "crisis_coalition"]


def measure(task: str, cases: int) -> str:
    shares, seconds = [], []
    for seed in range(cases):
        episode = Episode(task, seed)
        assert isinstance(episode.game, Game)
        start = time.process_time()
        bound = hindsight_bound(episode.game)
        seconds.append(time.process_time() - start)
        grade = episode.play("noop").grade()
        shares.append((grade.target_reward - grade.baseline_reward) / (bound - grade.baseline_reward))
    return (
        f"| `{task}` | {mean(shares):.2f} | {min(shares):.2f} to {max(shares):.2f} "
        f"| {median(seconds):.2f} | {max(seconds):.2f} |"
    )


if __name__ == "__main__":
    print("| task | mean share | range | median CPU seconds | longest |\n|---|---|---|---|---|")
    for name in sys.argv[2:] or STANDARD_TASKS:
        print(measure(name, int(sys.argv[1]) if sys.argv[1:] else 20), flush=True)
