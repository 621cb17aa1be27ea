"""Files as the first release stored them, which every later one must open. Never write them anew."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import supplymind
from supplymind_agents.learning import train
from supplymind_agents.llm import read_chats

STORED = Path(__file__).with_name("format_1")
SCENARIOS = [STORED / name for name in ("supplymind.yaml", "fleetmind.json", "caravan.yaml")]


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.stem)
def test_a_trace_replays_and_its_scenario_file_gives_the_same_game(scenario):
    trace = supplymind.Trace.load(scenario.with_suffix(".jsonl"))
    assert trace.finished and trace.replay() is None
    episode = supplymind.Episode(scenario, trace.seed)
    for line in trace.rounds:
        episode.step(line["action"])
    assert episode.done and episode.total_reward == pytest.approx(trace.total_reward)


def test_an_evaluation_loads_with_the_figures_that_it_reported():
    results = supplymind.Results.load(STORED / "evaluation")
    episodes = rows_of(STORED / "evaluation/episodes.csv")
    assert results.episodes["reward"].tolist() == [float(row["reward"]) for row in episodes]
    summary = json.loads((STORED / "evaluation/summary.json").read_text())
    assert results.summary["normalized"].tolist() == pytest.approx([row["normalized"] for row in summary])


def test_chats_are_read_and_their_answers_play_the_episode():
    rows, episode = read_chats(STORED / "chats.jsonl"), supplymind.Episode("task_easy", 0, pool="train")
    for row in rows:
        episode.step(json.loads(row["completion"][0]["content"]))
    assert [len(row["prompt"]) for row in rows] == [2, 4, 4] and episode.result == 1


def test_a_training_run_is_recognised_and_its_policy_plays_as_it_did(tmp_path):
    folder = shutil.copytree(STORED / "training", tmp_path / "run")
    run = train("easy_dispatch", folder, steps=1, checkpoints=1, episodes=2)
    assert (folder / "state.npz").read_bytes() == (STORED / "training/state.npz").read_bytes()
    played = [supplymind.Episode("easy_dispatch", seed, pool="eval").play(run.policy) for seed in (0, 1)]
    reported = float(rows_of(folder / "curve.csv")[-1]["result"])
    assert sum(episode.result for episode in played) / 2 == pytest.approx(reported)
