"""A training run of format 2, which every later release must open. Never write it anew."""

import shutil
from pathlib import Path

import pytest

import supplymind
from supplymind_agents.learning import train

STORED = Path(__file__).with_name("format_2") / "training"
SETTINGS = {"steps": 1, "envs": 8, "checkpoints": 1, "episodes": 1, "progress": False}


def test_a_run_is_recognised_and_its_policy_plays_as_it_did(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "run")
    run = train("cooperative_restock", folder, **SETTINGS)
    assert (folder / "state.npz").read_bytes() == (STORED / "state.npz").read_bytes()
    played = supplymind.Episode("cooperative_restock", pool="eval").play(run.policy)
    assert played.result == pytest.approx(run.curve[-1].result, rel=0.01)  # processors round differently
