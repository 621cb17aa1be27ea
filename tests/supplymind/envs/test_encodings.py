"""The `entries` encoding says any legal proposal."""

import gymnasium
import numpy as np
import pytest

import supplymind
from supplymind import ActionError, Episode, Proposal, UsageError, decode_proposal, encode_proposal
from supplymind.game.views.observed_board import screen
from tests.supplymind.tables import busy, transfer
from tests.supplymind.talks import lively, message, promising, quiet, repay

SCENARIO = busy()


def plain(proposal):
    """Without what does not change the game: the order of deferrals and of members."""
    lists = Proposal.model_validate(proposal).model_dump()
    lists["deferrals"].sort(key=str)
    for note in lists["coalition_notes"]:
        note["members"].sort()
    for deal in lists["inventory_transfers"] + lists["driver_loans"]:
        deal["compensation"] = pytest.approx(deal["compensation"], abs=1e-9)
    return lists


def legal_at_random(observation, rng):
    """Many entries of every kind, less those that the engine's own screening refuses."""
    sites, skus = list(observation.warehouses), list(observation.rules.skus)

    def deal():
        giver, receiver = map(str, rng.choice(sites, 2, replace=False))
        return {
            "from_warehouse": giver,
            "to_warehouse": receiver,
            "compensation": rng.choice([0, 9]) * rng.random(),
        }

    def some(entry):
        return [entry() for _ in range(rng.integers(3))]

    def sku():
        return {"sku": str(rng.choice(skus)), "units": int(rng.integers(1, 4))}

    pairs = [(o, r) for o in observation.offers for r in observation.requests if o.sku == r.sku]
    wished = {
        "central_replenishments": some(lambda: {"to_warehouse": str(rng.choice(sites)), **sku()}),
        "central_procurements": some(lambda: sku() | {"units": 1}),
        "offer_matches": [
            {"offer_signal_id": offer.signal_id, "request_signal_id": request.signal_id, "units": 1}
            for offer, request in pairs[: rng.integers(2)]
        ],
        "inventory_transfers": some(lambda: deal() | sku()),
        "driver_loans": some(lambda: deal() | {"driver_count": int(rng.integers(1, 3))}),
        "deferrals": some(lambda: {"warehouse_id": str(rng.choice(sites)), "sku": str(rng.choice(skus))}),
        "coalition_notes": some(
            lambda: {
                "members": rng.choice(sites, 2, replace=False).tolist(),
                "rounds": int(rng.integers(1, 5)),
            }
        ),
    }
    verdicts = (entry.status for entry in screen(observation, wished) if entry.kind != "invitation")
    return {
        name: [entry for entry in entries if next(verdicts) == "pending"] for name, entries in wished.items()
    }


@pytest.mark.parametrize(
    "task", ["crisis_coalition", busy(switches={"budget": False})], ids=["crisis", "no budget"]
)
def test_any_legal_proposal_comes_back_and_plays_the_same_game(task):
    rng, most = np.random.default_rng(0), dict.fromkeys(Proposal.model_fields, 0)
    episode, env = Episode(task, pool="train"), gymnasium.make("SupplyMind-v0", task=task, encoding="entries")
    env.reset(seed=0)
    while not episode.done:
        proposal = legal_at_random(episode.observation, rng)
        action = encode_proposal(episode.observation, proposal)
        assert action in env.action_space
        assert plain(proposal) == plain(decode_proposal(episode.observation, action))
        assert env.step(action)[1] == episode.step(proposal).reward
        most = {name: max(count, len(proposal.get(name, ()))) for name, count in most.items()}
    if task == "crisis_coalition":
        assert most["offer_matches"] and most["central_procurements"] == most["coalition_notes"] == 2


def test_adaptive_is_cloned_exactly_in_every_env():
    episode, actions = Episode("scarcity_negotiation", 3, pool="train"), []
    policy = episode.driver.start("adaptive").act
    while not episode.done:
        proposal = policy(episode.observation)
        actions.append(encode_proposal(episode.observation, proposal))
        episode.step(proposal)

    batch = gymnasium.make_vec("SupplyMind-v0", 2, encoding="entries", threads=2)
    by_role = supplymind.parallel_batch(1, open_agents=["central_orchestrator"], encoding="entries")
    parallel = supplymind.parallel_env(open_agents=["central_orchestrator"], encoding="entries")
    batch.reset(seed=2), by_role.reset(seed=3), parallel.reset(seed=3)
    for action in actions:
        batch.step(np.stack([0 * action, action]))
        by_role.step({"orchestrator": action[None, None]})
        parallel.step({"central_orchestrator": action})
    replay = iter(actions)
    cloned = Episode("scarcity_negotiation", 3, pool="train").play(
        supplymind.array_policy(lambda _: next(replay))
    )
    results = (
        batch.last_returns[1],
        by_role.last_returns[0],
        parallel.last_result["raw_reward"],
        cloned.result,
    )
    assert results == pytest.approx([episode.result] * 4, abs=1e-9)
    assert batch.last_returns[0] == pytest.approx(
        Episode("scarcity_negotiation", 2, pool="train").play("noop").result
    )


@pytest.mark.integration
def test_turns_promises_terms_and_messages_come_back_and_play_the_same_game():
    episode = Episode("open_bargaining", 1, pool="train")
    env = gymnasium.make("SupplyMind-v0", task="open_bargaining", encoding="entries")
    env.reset(seed=1)
    policy, said = episode.driver.start("memoryless").act, ""
    while not episode.done:
        proposal = Proposal.model_validate(policy(episode.observation))
        action = encode_proposal(episode.observation, proposal)
        assert action in env.action_space
        said += decode_proposal(episode.observation, action).model_dump_json(exclude_defaults=True)
        assert env.step(action)[1] == pytest.approx(episode.step(proposal).reward)
        assert env.unwrapped.game.observe().budget == pytest.approx(episode.observation.budget)
    wanted = ["keep_talking", "promise", "terms", "messages"]
    assert [word for word in wanted if word not in said] == []


def test_a_repayment_and_a_promise_in_a_message_come_back_and_a_bare_text_is_refused():
    episode = Episode(quiet({"a": 9}))
    for _ in range(2):
        episode.step(promising(transfer("a", "b", 1, 5), payment=8, due=3))
    word = message("b", kind="promise", topic="help", amount=7.25, due=4)
    proposal = Proposal(**repay(1, 2.5), **word)
    assert decode_proposal(episode.observation, encode_proposal(episode.observation, proposal)) == proposal
    with pytest.raises(ActionError, match="messages without an act"):
        encode_proposal(episode.observation, message("b", "hello"))


def test_a_slot_is_read_as_the_manual_says():
    observation = Episode("scarcity_negotiation").observation
    action = encode_proposal(observation, {})
    assert not action.any() and action.shape == (10 + 2 * 5 + 3 * 19 + 2 * 6 + 20,)
    deal = action[20:39]
    deal[[3, 5 + 1, 10 + 1]] = 0.1  # the giver, the receiver and rice, whose book price is 5
    deal[15:] = 2 / 15, -1, 0.2, 0  # 2 units, asked for, at 1.2 / 0.8 of the book price
    (transfer,) = decode_proposal(observation, action).inventory_transfers
    assert (transfer.from_warehouse, transfer.to_warehouse, transfer.sku) == (
        "warehouse_3",
        "warehouse_1",
        "rice_bag_5kg",
    )
    assert (transfer.units, transfer.compensation) == (2, pytest.approx(15))


@pytest.mark.parametrize(
    "scenario",
    [SCENARIO, pytest.param(lively(rounds=6), marks=pytest.mark.integration)],
    ids=["plain", "talks"],
)
def test_every_point_is_legal(scenario):
    env, rng = (
        gymnasium.make("SupplyMind-v0", task=scenario, encoding="entries").unwrapped,
        np.random.default_rng(0),
    )
    for seed, draw in enumerate([lambda n: rng.uniform(-1.2, 1.2, n), lambda n: rng.integers(-1, 2, n)] * 3):
        env.reset(seed=seed)
        while not env.game.done:
            action = draw(env.action_space.shape)
            observation = env.game.observe()
            assert all(
                e.status == "pending" for e in screen(observation, decode_proposal(observation, action))
            )
            env.step(action)
        assert env.last_result["illegal_entries"] == 0
    assert env.last_result["transfer_cost"] > 0


def test_bad_input_is_named():
    observation = Episode("scarcity_negotiation").observation
    with pytest.raises(ActionError, match="illegal procurement"):
        encode_proposal(observation, {"central_procurements": [{"sku": "fresh_milk", "units": 99}]})
    with pytest.raises(ActionError, match=r"must have shape \(109,\)"):
        decode_proposal(observation, np.zeros(70))
    with pytest.raises(UsageError, match="Did you mean 'entries'"):
        gymnasium.make("SupplyMind-v0", encoding="entry")
    roomy = Episode(SCENARIO.changed(depot={"procurement_cap": 20})).observation
    with pytest.raises(ActionError, match="1 more procurements or coalitions than there are slots"):
        encode_proposal(
            roomy, {"central_procurements": [{"sku": next(iter(SCENARIO.skus)), "units": 1}] * 17}
        )
