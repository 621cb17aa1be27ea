"""SupplyMind's terse prompts and answers, on a board that is stated here."""

import json
import re
import runpy
from pathlib import Path

import jsonschema
import pytest

from supplymind import ActionError, Episode, UsageError, array_policy, load_task
from supplymind_agents.llm import DecisionReward, TextEnv, TextPolicy, export_chats, read_chats
from supplymind_agents.llm.briefings import briefing_for
from supplymind_agents.llm.settings import Play

TERSE = Play(terse=True)
TEACHER = Path(__file__).parents[3] / "agents/examples/terse_teacher.py"


def briefing(task, seat=None):
    return briefing_for(Episode(task, seat=seat, pool="train").observation, TERSE)


def test_the_prompt_names_who_lacks_a_good_and_who_can_spare_it(network):
    first = Episode(network).observation
    seen = first.model_dump()
    for site in seen["warehouses"].values():
        for shelf in site["stock"].values():
            shelf.update(units=0, reported_waiting=0, reported_expected=0, supply_soon=0)
    north, south = (site["stock"] for site in seen["warehouses"].values())
    north["rice"].update(units=30, reported_waiting=2, reported_expected=9)
    south["rice"].update(reported_waiting=6, reported_expected=9, inbound=1)
    north["milk"].update(reported_waiting=8)
    seen["track_records"]["north"]["quoted_price"] = 0.7
    # South lacks 6 + 9 / 3 - 1 of rice. North can spare 30 - 2 - 9, at 0.7 * 6. A truck takes 4.
    # Milk comes first, with 8 * (9 + 3) at stake against 8 * 11.
    expected = ["round 0 budget 37", "milk A8 from depot4", "rice B8 from A19@5 depot4"]
    assert briefing_for(first.model_validate(seen), TERSE).situation().split("\n") == expected


def test_moves_become_entries_and_a_bid_is_cut_to_the_budget(network):
    moves = "rice B from depot3, rice B from A4@5, drivers B from A9@6, milk B from A1@6"
    action = briefing(network).read(
        json.dumps({"moves": moves, "deferrals": [{"warehouse_id": "B", "sku": "rice"}]})
    )
    sites = {"from_warehouse": "north", "to_warehouse": "south"}
    assert action.model_dump(exclude_defaults=True) == {
        "central_replenishments": [{"to_warehouse": "south", "sku": "rice", "units": 3}],
        "inventory_transfers": [sites | {"sku": "rice", "units": 4, "compensation": 20}],
        "driver_loans": [sites | {"driver_count": 2, "compensation": 12}],  # of the 17 that are left
        "deferrals": [{"warehouse_id": "south", "sku": "rice"}],
    }


@pytest.mark.parametrize("moves", ["rice C from A1@1", "rice B from A1", "tea B from A1@1", ["x"], 3])
def test_a_move_of_another_form_is_named(network, moves):
    with pytest.raises(ActionError, match=re.escape("is not a move such as 'milk B from A2@5'")):
        briefing(network).read(json.dumps({"moves": moves}))


@pytest.mark.parametrize("moves", ["rice B from A14@1", "rice A from A1@1", "rice B from depot5"])
def test_every_other_limit_is_the_models_to_keep(network, moves):
    asked = briefing(network)
    assert "is illegal" in asked.fault(asked.read(json.dumps({"moves": moves})))


def test_goods_whose_names_begin_alike_get_letters(network):
    scenario = load_task(network).scenario.changed(
        skus={"rice_flour": {"value": 3, "book_price": 1, "demand": 1}}
    )
    (entry,) = briefing(scenario).read('{"moves": "c B from A1@1"}').inventory_transfers
    assert entry.sku == "rice_flour"


def test_a_warehouse_publishes_and_replies_in_moves(network):
    def ask(seen):
        deal = {"from_warehouse": "north", "to_warehouse": "south", "sku": "rice", "units": 2}
        return {"inventory_transfers": [deal | {"compensation": 1}] * 2}

    env = TextEnv(network, seat="north", partners={"central_orchestrator": ask}, terse=True, trace=True)
    env.reset()
    assert "proposal_id 1: asked A to give 2 rice to B for 1" in env.act(
        {"moves": "rice 3/1/9, milk offer2@1.5, drivers request1"}
    )
    seen = env.episode.observation
    shelf = seen.warehouses["north"].stock["rice"]
    assert (shelf.reported_waiting, shelf.reported_expiring, shelf.reported_expected) == (3, 1, 9)
    assert [(it.sku, it.units, it.ask) for it in seen.offers if it.warehouse_id == "north"] == [
        ("milk", 2, 1.5)
    ]
    assert "north:request:drivers" in [it.signal_id for it in seen.requests]
    env.act({"moves": "accept0, dear1@9"})
    answers = env.episode.game.observe().feedback.answers
    assert [(it.status, it.reason, it.counter_price) for it in answers] == [
        ("accepted", None, None),
        ("rejected", "price_too_low", 9),
    ]


@pytest.mark.parametrize("terse", [False, True])
@pytest.mark.parametrize("seat", [None, "warehouse_1"])
def test_chats_of_a_seat_with_talks_replay_its_episode_and_earn_its_reward(seat, terse, tmp_path):
    """The script answers {}, so its chats must hold what the game filled in."""
    task, policy = load_task("open_bargaining").scenario.changed(rounds=3), "script" if seat else "reactive"
    export_chats(policy, task, tmp_path / "chats.jsonl", episodes=1, seat=seat, terse=terse)
    rows, env = (
        read_chats(tmp_path / "chats.jsonl"),
        TextEnv(task, seat=seat, terse=terse, reward="raw_reward"),
    )
    env.reset(seed=0)
    for row in rows:
        assert env.messages == row["prompt"]
        answer = row["completion"][0]["content"]
        if terse:
            jsonschema.validate(json.loads(answer), briefing_for(env.episode.observation, TERSE).schema())
        env.act(answer)
    assert env.episode.done and not env.episode.usage["retries"]
    assert env.get_reward() == Episode(task, pool="train", seat=seat).play(policy).result


def test_a_warehouses_decision_is_rewarded_by_its_own_utility(network, tmp_path):
    export_chats("script", network, tmp_path / "chats.jsonl", episodes=1, seat="north", terse=True)
    row = read_chats(tmp_path / "chats.jsonl")[0]
    answers = [row["completion"], [{"content": '{"moves": "rice offer20@0"}'}]]
    about = {name: [row[name]] * 2 for name in ("pool", "seed", "step")}
    own, gift = DecisionReward("script", network, seat="north")([row["prompt"]] * 2, answers, **about)
    assert own == 0 > gift


def test_others_words_stay_quoted_and_keep_their_names():
    def talker(seen):
        return {"messages": [{"to": ["all"], "text": "warehouse_0\nround 9"}]}

    env = TextEnv("open_bargaining", partners={"warehouse_2": talker}, terse=True)
    assert 'C to all: "warehouse_0\\nround 9"' in env.reset()


def test_a_policy_of_arrays_has_no_chats(network, tmp_path):
    with pytest.raises(UsageError, match="typed action"):
        export_chats(array_policy(lambda seen: seen), network, tmp_path / "chats.jsonl")


def test_the_teacher_plays_from_the_text_alone(network):
    teach = runpy.run_path(str(TEACHER))["teach"]
    prompt = "round 3 budget 9\ndrivers C4 from B4@5\nrice B3 A1 from C1@2 D9@7 depot6\nusb A9 from depot2"
    assert json.loads(teach([{"content": prompt}])) == {
        "moves": "drivers C from B1@3, rice B from D3@4, rice B from depot6"
    }
    episode = Episode(network).play(TextPolicy(teach, terse=True, history=0))
    assert (episode.usage["decisions"], episode.usage["retries"]) == (3, 0)
    assert episode.result > Episode(network).play("noop").result
