import numpy as np
import pytest

import supplymind
from supplymind import UsageError
from supplymind.harness.commands.cli import main
from supplymind_agents.learning import collect, datasets

pytestmark = pytest.mark.integration


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    monkeypatch.setattr(datasets, "EPISODES_AT_A_TIME", 2)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("task", "policy"),
    [
        ("hidden_motives", "adaptive"),
        ("cooperative_restock", "learned"),
        ("easy_dispatch", "adaptive"),
        ("metro_dispatch", "reactive"),
        ("task_medium", "reactive"),
    ],
)
def test_a_data_set_holds_the_policys_own_play_and_replays_in_its_env(task, policy):
    import minari

    collect(policy, task, "test/play-v0", episodes=3, seed=5, progress=False)
    dataset = minari.load_dataset("test/play-v0")
    env = dataset.recover_environment()
    seeds = [each["seed"] for each in dataset.storage.get_episode_metadata(range(3))]
    assert seeds == [5, 6, 7]
    for seed, episode in zip(seeds, dataset, strict=True):
        played = supplymind.Episode(task, seed, pool="train")
        assert episode.rewards == pytest.approx([step.reward for step in played.rollout(policy)])
        shown = [env.reset(seed=int(seed))[0]] + [env.step(action)[0] for action in episode.actions]
        np.testing.assert_array_equal(shown, episode.observations)
        assert episode.terminations.tolist() == [False] * (len(episode) - 1) + [True]
        assert all(action in dataset.action_space for action in episode.actions)
    assert task != "easy_dispatch" or episode.infos["action_mask"].shape == (
        len(episode) + 1,
        env.action_space.n,
    )


def test_the_command_records_a_warehouse_among_partners(capsys):
    import minari

    words = "dataset cooperative_restock site-v0 --policy script --seat warehouse_1 --episodes 1"
    with pytest.raises(SystemExit) as stopped:
        main([*words.split(), "--partner", "central_orchestrator=adaptive"])
    assert stopped.value.code == 0 and "50 steps" in capsys.readouterr().out
    played = supplymind.Episode("cooperative_restock", pool="train").play("adaptive")
    assert minari.load_dataset("site-v0")[0].rewards.sum() == pytest.approx(
        played.game.total_utilities()["warehouse_1"]
    )


def test_illegal_entries_are_left_out_with_a_warning():
    def clumsy(observation):
        return {"central_procurements": [{"sku": "gold", "units": 1}]} if observation.round < 2 else {}

    with pytest.warns(UserWarning, match="in 2 of 25 steps"):
        dataset = collect(clumsy, "cooperative_restock", "clumsy-v0", episodes=1, progress=False)
    assert dataset[0].rewards.sum() == pytest.approx(
        supplymind.Episode("cooperative_restock", pool="train").play("noop").result
    )


def test_a_bad_or_taken_id_is_refused_before_any_play():
    collect("noop", "easy_dispatch", "taken-v0", episodes=1, progress=False)
    for name, message in (
        ("taken-v0", "exists already"),
        ("no version", "looks like"),
        ("plain", "looks like"),
    ):
        with pytest.raises(UsageError, match=message):
            collect(lambda _: 1 / 0, "easy_dispatch", name)


def test_an_interrupted_data_set_does_not_load_and_can_be_collected_again():
    import minari

    def tiring(observation):
        if observation.scenario_info.used_seed == 3:  # two episodes have been written by then
            raise KeyboardInterrupt
        return observation.dispatch([zone.courier_count for zone in observation.zones])

    with pytest.raises(KeyboardInterrupt):
        collect(tiring, "easy_dispatch", "test/cut-v0", episodes=6, progress=False)
    assert not minari.list_local_datasets()
    with pytest.raises(FileNotFoundError):
        minari.load_dataset("test/cut-v0")
    assert collect("noop", "easy_dispatch", "test/cut-v0", episodes=6, progress=False).total_episodes == 6
