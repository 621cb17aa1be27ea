"""`adaptive` where there are talks. It compiles a build of its own."""

from collections import Counter

import numpy as np
import pytest

from supplymind import Episode, UsageError, load_task
from supplymind.game.network import network_of
from supplymind_agents.planning import Adaptive
from supplymind_agents.planning.tuning import play_case
from tests.supplymind.tables import TALKS, busy
from tests.supplymind.talks import lively

pytestmark = pytest.mark.integration
TASK = "open_bargaining"


def levers_used(variant):
    used = Counter()
    for seed in range(3):
        episode, policy = Episode(TASK, seed, pool="train"), Adaptive(variant=variant)
        while not episode.done:
            proposal = policy(episode.observation)
            used.update(message.act.kind for message in proposal.messages)
            used.update(turns=proposal.keep_talking, invitations=len(proposal.coalition_notes))
            used.update(promises=sum(bool(deal.promise) for deal in proposal.inventory_transfers))
            episode.step(proposal)
        used.update(
            kept=episode.game.metrics()["promises_kept"], illegal=episode.game.metrics()["illegal_entries"]
        )
    return {lever for lever, count in used.items() if count}


@pytest.mark.parametrize(
    ("variant", "unused"),
    [
        ("adaptive", set()),
        ("one_turn", {"turns", "question"}),
        ("no_promises", {"promises", "kept"}),
        ("breaks_promises", {"kept"}),
        ("deaf", {"question"}),
        ("no_say", {"invitations", "warning", "claim"}),
    ],
)
def test_it_uses_every_lever_legally_and_a_variant_all_but_its_own(variant, unused):
    assert (
        levers_used(variant)
        == {"turns", "promises", "kept", "question", "warning", "claim", "invitations"} - unused
    )


@pytest.mark.parametrize("variant", ["planner", "memoryless", "adaptive", "informed"])
def test_tuning_plays_the_game_that_the_typed_policy_does(variant):
    episode = Episode(TASK, 4, pool="train").play(variant)
    world = network_of(load_task(TASK).scenario).new_world()
    assert play_case(world, variant, {}, episode.case.seed).welfare == episode.result


def test_adaptive_keeps_its_word_and_the_variant_that_defaults_does_not():
    def share_kept(variant):
        world, kept, broken = network_of(load_task(TASK).scenario).new_world(), 0, 0
        for seed in range(40):
            play_case(world, variant, {}, seed)
            kept, broken = kept + world.standings["kept"].sum(), broken + world.standings["broken"].sum()
        return kept / (kept + broken)

    assert share_kept("defaults") < 0.75 and share_kept("adaptive") > 0.93


@pytest.mark.parametrize("switch", TALKS)
def test_with_any_one_switch_it_plays_legally_and_beats_reactive(switch):
    scenario = lively(switches=dict.fromkeys(TALKS, False) | {switch: True})
    ours, theirs = (
        [Episode(scenario, seed, pool="train").play(name) for seed in range(8)]
        for name in ("adaptive", "reactive")
    )
    assert not any(episode.game.metrics()["illegal_entries"] for episode in ours)
    assert np.mean([episode.result for episode in ours]) > np.mean([episode.result for episode in theirs])


def test_it_comes_to_believe_the_candid_and_to_doubt_the_rest():
    right = []
    for seed in range(6):
        episode, policy = Episode(TASK, seed, pool="train"), Adaptive()
        while not episode.done:
            episode.step(policy(episode.observation))
        believed = policy._memory.partners["sincerity"] > 0
        right += (believed == (episode.game.world.manners["candour"] > 0.5)).tolist()
    assert np.mean(right) > 0.85 and len(policy.beliefs()) == 20 * 6


def test_in_good_faith_memory_and_listening_pay_and_a_broken_word_does_not():
    world = network_of(load_task("good_faith").scenario).new_world()
    welfare = {
        variant: np.mean([play_case(world, variant, {}, seed).welfare for seed in range(40)])
        for variant in ("adaptive", "memoryless", "deaf", "believes_all", "breaks_promises")
    }
    assert welfare.pop("adaptive") > max(welfare.values()) + 100


@pytest.mark.parametrize(
    ("variant", "tells_apart"), [("planner", False), ("memoryless", True), ("adaptive", True)]
)
def test_only_the_planner_that_pools_its_beliefs_trusts_all_speakers_alike(variant, tells_apart):
    policy = Adaptive(variant=variant)
    episode = Episode("good_faith", 0, pool="train")
    while not episode.done:
        episode.step(policy(episode.observation))
    assert (np.ptp(policy._memory.partners["sincerity"]) > 0) == tells_apart


def test_a_variant_of_the_talks_needs_them():
    with pytest.raises(UsageError, match="needs a scenario with talks"):
        Episode(busy()).play(lambda view: Adaptive(variant="deaf")(view))
