from functools import partial
from pathlib import Path

import numpy as np
import pytest

import supplymind
from supplymind import Episode, UsageError
from supplymind_agents import search
from supplymind_agents.search import Search

EXAMPLE = Path(__file__).parents[2] / "agents/examples/lookahead.py"


def short(task):
    return supplymind.load_task(task).scenario.changed(rounds=3, name="short")


@pytest.mark.parametrize(
    "task", ["hidden_motives", pytest.param("good_faith", marks=pytest.mark.integration)]
)
def test_it_plays_legally_and_the_same_from_observations_alone(task):
    policy, episode = Search(short(task), particles=2, rollouts=1), Episode(short(task), pool="train")
    seen, made = [], []
    while not episode.done:
        seen.append(episode.observation.model_dump_json())
        made.append(policy(episode.observation))
        episode.step(made[-1])
    assert episode.game.metrics()["illegal_entries"] == 0
    assert [policy(supplymind.Observation.model_validate_json(each)) for each in seen] == made


def test_its_name_takes_a_count_and_a_scenario_file(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("extends: hidden_motives\nrounds: 2\n")
    by_name = Episode(path, pool="train").play(f"search:particles=3,task={path}")
    assert by_name.result == Episode(path, pool="train").play(partial(Search, path, particles=3)).result
    with pytest.raises(UsageError, match="search:task=FILE"):
        Episode(path, pool="train").play("search")
    with pytest.raises(UsageError, match="particles=COUNT"):
        Episode(path, pool="train").play("search:particles=many")


def test_held_out_partners_stay_strangers():
    assert {search._expected(task.name) for task in supplymind.load_tasks("held_out_partners")} == {
        search.STRANGERS
    }
    assert search._expected("among_liars") == "among_liars"
    held_out = supplymind.load_task("among_cartels").scenario.personalities
    assert "plotter" in held_out.keys() - supplymind.load_task(search.STRANGERS).scenario.personalities.keys()


def results(policy, task, cases):
    return np.array([Episode(task, seed, pool="train").play(policy).result for seed in range(cases)])


@pytest.mark.integration
def test_it_leads_adaptive():
    leads = results("search:particles=60", "hidden_motives", 12) - results("adaptive", "hidden_motives", 12)
    assert leads.mean() > 2 * leads.std() / len(leads) ** 0.5


@pytest.mark.integration
def test_the_example_is_short_and_beats_the_policy_that_it_rolls_out():
    assert len(EXAMPLE.read_text(encoding="utf-8").splitlines()) < 40
    task = "scarcity_negotiation"
    assert results(f"{EXAMPLE}:Lookahead", task, 1) > results("reactive", task, 1)
