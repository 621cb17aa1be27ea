import copy
import itertools
import pickle

import numpy as np
import pytest

import supplymind
from supplymind import Episode, Simulator, UsageError
from supplymind.environment import ENVIRONMENT
from supplymind.game.rules.truth import true_traits

slow = pytest.mark.integration


def moments(episode, policy, steps=None):
    yield episode.observation
    yield from (step.observation for step in itertools.islice(episode.rollout(policy), steps))


def after(task, seed, policy, steps, **options):
    episode, simulator = Episode(task, seed, pool="train"), Simulator(task, **options)
    for observation in moments(episode, policy, steps):
        simulator.see(observation)
    return episode, simulator


def assert_same_public_facts(episode, policy, steps=None):
    simulator = Simulator(episode.task, particles=2)
    for observation in moments(episode, policy, steps):
        simulator.see(observation)
        world = simulator.sample(episode.steps)
        assert world.observation.model_dump() == observation.model_dump()
        assert (world.steps, world.done) == (episode.steps, episode.done)
        assert world.total_reward == pytest.approx(episode.total_reward)


def traits(episode):
    true_traits(episode.game.world, both := np.empty((len(episode.observation.warehouses), 2)))
    return both


@pytest.mark.parametrize(("task", "policy"), [("hidden_motives", "adaptive"), ("open_bargaining", "random")])
def test_a_sample_shows_the_same_public_facts(task, policy):
    assert_same_public_facts(Episode(task, 1, pool="train"), policy, 6)


@slow
@pytest.mark.parametrize("task", ENVIRONMENT.tasks)
def test_it_does_on_every_task_and_to_the_end(task):
    assert_same_public_facts(Episode(task, 2, pool="train"), "adaptive")


@pytest.mark.parametrize("task", ["open_bargaining", "good_faith"])
def test_it_does_with_illegal_entries_own_words_and_broken_promises(task):
    def careless(obs):
        ask = {"from_warehouse": "nowhere", "to_warehouse": "warehouse_1", "sku": "tea", "compensation": 1}
        promise = {"kind": "promise", "topic": "payment", "amount": 3, "due": obs.round + 1}
        return {
            "inventory_transfers": [ask | {"units": 2}],
            "coalition_notes": [{"members": list(obs.warehouses)[:3], "rounds": 3, "note": "Join us."}],
            "messages": [
                {"to": ["warehouse_0"], "text": "On my word.", "act": promise},
                {"to": ["warehouse_2"], "text": "Good morning."},
                {"to": ["nobody"], "text": "Hello?"},
            ],
            "keep_talking": obs.talks.turn == 0,
        }

    assert_same_public_facts(Episode(task, 0, pool="train"), careless, 5)


def test_it_does_among_partners_that_no_script_would_match():
    def contrary(obs):
        return {"replies": [{"proposal_id": each.proposal_id, "accept": True} for each in obs.proposals]}

    episode = Episode("scarcity_negotiation", 0, pool="train", partners={"warehouses": contrary})
    assert_same_public_facts(episode, "random", 6)


def test_a_sample_depends_on_its_seed_and_not_on_the_real_future():
    real = Episode("hidden_motives", 0, pool="train")
    twin = copy.deepcopy(real)
    twin.game.world.orders["units"][twin.game.world.hidden["next_order"] :] += 5
    rewards = []
    for episode in (real, twin):
        simulator = Simulator("hidden_motives", particles=8)
        simulator.see(episode.observation)
        worlds = [episode, simulator.sample(1), simulator.sample(2)]
        rewards.append([sum(world.step({}).reward for _ in range(3)) for world in worlds])
    assert rewards[0][0] != rewards[1][0]
    assert rewards[0][1:] == rewards[1][1:]
    assert rewards[0][1] != rewards[0][2]


def test_a_sample_plays_to_the_end_alone_and_has_no_grade():
    task = supplymind.load_task("hidden_motives").scenario.changed(rounds=4)
    episode, simulator = after(task, 0, "reactive", 2, particles=2)
    world = simulator.sample(0).play("reactive")
    assert (world.done, world.steps, episode.steps) == (True, 4, 2)
    assert simulator.sample(0).observation == episode.observation
    with pytest.raises(UsageError, match="no grade"):
        world.grade()


def test_a_copy_goes_on_as_the_original_does():
    episode, simulator = after("hidden_motives", 0, "reactive", 1, particles=2)
    simulators = [simulator, copy.deepcopy(simulator), pickle.loads(pickle.dumps(simulator))]
    observation = episode.step({}).observation
    for each in simulators:
        each.see(observation)
    assert len({each.sample(0).game.world.words.tobytes() for each in simulators}) == 1


def test_your_own_beliefs_replace_the_drawn_ones():
    _, simulator = after("hidden_motives", 0, "reactive", 1, particles=2)
    plain = traits(simulator.sample(0))
    believed = traits(simulator.sample(0, beliefs={"warehouse_1": {"price": 0.5, "inflation": 2}}))
    plain[1] = 0.5, 2
    assert believed == pytest.approx(plain)
    with pytest.raises(UsageError, match="warehouse_9"):
        simulator.sample(0, beliefs={"warehouse_9": {"price": 1}})


def test_it_refuses_what_it_cannot_follow():
    first, _, third = moments(Episode("hidden_motives", 0, pool="train"), "noop", 2)
    simulator = Simulator("hidden_motives", particles=1)
    with pytest.raises(UsageError, match="must see an observation"):
        simulator.sample(0)
    simulator.see(first)
    with pytest.raises(UsageError, match="missed one before round 2"):
        simulator.see(third)
    assert simulator.sample(0).observation == first
    with pytest.raises(UsageError, match="orchestrator's observations"):
        simulator.see(first.model_dump())
    with pytest.raises(UsageError, match="other rules"):
        Simulator("crisis_coalition").see(first)
    with pytest.raises(UsageError, match="particles"):
        Simulator("hidden_motives", particles=0)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"orders": [{"round": 1, "warehouse": "warehouse_0", "sku": "fresh_milk", "units": 2}]},
            "lists its",
        ),
        ({"mechanisms": {"transfer_tax": {}}}, "mechanisms.transfer_tax"),
    ],
)
def test_it_refuses_a_scenario_that_holds_its_future_or_python(changes, cause):
    with pytest.raises(UsageError, match=cause):
        Simulator(supplymind.load_task("hidden_motives").scenario.changed(**changes))


@slow
def test_it_learns_who_is_candid_and_draws_the_orders_that_those_announce():
    """A guess without evidence would be right about a site's candour half of the time."""
    errors, announced, borne_out = [], 0, 0
    for seed in range(4):
        episode, simulator = after("good_faith", seed, "noop", 9, particles=60)
        worlds = [simulator.sample(each).game.world for each in range(20)]
        candour = np.mean([world.manners["candour"] for world in worlds], axis=0)
        errors.append(abs(candour - episode.game.world.manners["candour"]))
        seen = episode.observation
        sites, skus = list(seen.warehouses), list(seen.rules.skus)
        for said in seen.talks.messages:
            is_news = said.round == seen.round and said.act and said.act.topic == "demand"
            if is_news and candour[site := sites.index(said.sender)] > 0.8:
                shelf = seen.round + 1, site, skus.index(said.act.sku)
                announced += 1
                borne_out += np.mean([world.outlook["demand"][shelf] == said.act.amount for world in worlds])
    assert np.mean(errors) < 0.2
    assert borne_out > 0.7 * announced > 0


@pytest.fixture(scope="module")
def guessed():
    """Cases at various rounds, each with samples."""
    played = [after("hidden_motives", seed, "adaptive", 4 + seed, particles=100) for seed in range(20)]
    return [(episode, [simulator.sample(seed) for seed in range(39)]) for episode, simulator in played]


@slow
def test_the_secrets_are_calibrated_and_narrower_than_a_strangers(guessed):
    """Calibrated, the truth has any rank among 39 samples alike: from the 2nd to the 38th it has 90%."""
    truths = np.array([traits(episode) for episode, _ in guessed])
    drawn = np.sort([[traits(world) for world in worlds] for _, worlds in guessed], axis=1)
    low, high = drawn[:, 1], drawn[:, -2]
    assert ((low <= truths) & (truths <= high)).mean(axis=(0, 1)) == pytest.approx([0.9, 0.9], abs=0.08)
    strangers = np.subtract(*np.quantile(truths, [0.95, 0.05], axis=(0, 1)))
    assert ((high - low).mean(axis=(0, 1)) < strangers / 2).all()


@slow
def test_the_future_is_no_nearer_to_the_truth_than_to_another_sample(guessed):
    def distances(ahead):
        """From samples: to the truth, to other samples, and to the truth of another case."""
        rows = []
        for (episode, worlds), (other, _) in itertools.pairwise(guessed):
            rounds = np.add(episode.observation.round, ahead)
            true, unrelated, *drawn = (
                each.game.world.outlook["demand"][rounds] for each in (episode, other, *worlds)
            )
            rows.append(
                [np.abs(np.subtract(drawn, each)).mean() for each in (true, np.roll(drawn, 1, 0), unrelated)]
            )
        return np.mean(rows, axis=0)

    truth, samples, unrelated = distances([1, 2, 3])
    assert 0.95 * samples < truth < 0.85 * unrelated  # the forecasts tell this much, and no more
    truth, samples, unrelated = distances([13, 14, 15, 16])
    assert 0.95 * samples < truth
    assert truth == pytest.approx(unrelated, rel=0.06)
