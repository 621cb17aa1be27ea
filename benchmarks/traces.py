"""What recording, replaying and analysing cost, in CPU time: python benchmarks/traces.py"""

import tempfile
from functools import partial
from pathlib import Path

from timing import cpu_seconds as seconds

from supplymind import Episode, Trace, analysis

TASK, LARGE_TASK, POLICY, EPISODES = "crisis_coalition", "national_network", "adaptive", 20


def play(folder: Path | None) -> None:
    for seed in range(EPISODES):
        Episode(TASK, seed, trace=folder and folder / f"{seed}.jsonl").play(POLICY)


def main(folder: Path) -> None:
    large = Episode(LARGE_TASK, trace=True).play(POLICY).trace
    Episode(TASK).play(POLICY)  # compiles
    plain, recorded = (seconds(partial(play, place)) / EPISODES for place in (None, folder))
    trace = Trace.load(folder / "0.jsonl")
    times = {
        "an episode, not recorded": plain,
        "an episode, recorded": recorded,
        "replay": seconds(trace.replay),
        "a table, for each file": seconds(partial(analysis.free_riding, folder)) / EPISODES,
        "communities": seconds(partial(analysis.communities, trace)),
        "exact Shapley values, recorded deals": seconds(partial(analysis.shapley, trace)),
        f"exact Shapley values, {POLICY} playing": seconds(partial(analysis.shapley, trace, policy=POLICY)),
        f"sampled Shapley values of {LARGE_TASK}": seconds(partial(analysis.shapley, large)),
    }
    print(f"{TASK} played by {POLICY}; a trace has {(folder / '0.jsonl').stat().st_size / 1e6:.2f} MB")
    for name, taken in times.items():
        print(f"{name:45} {taken:7.3f} s {taken / plain:7.1f} episodes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
