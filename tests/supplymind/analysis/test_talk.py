"""The tables on traces with turns, messages, promises and pools."""

import csv
import io

import pytest
from matplotlib.figure import Figure

from supplymind import Episode, Trace, UsageError, analysis
from supplymind.analysis.reruns import Rerun
from tests.supplymind.analysis.test_tables import rows

POOL = {"members": ["a", "b"], "rounds": 5}


def saying(by_round):
    """A warehouse that publishes those fields in those rounds, and is otherwise its silent script."""

    def play(seen):
        return {"messages": []} | (by_round.get(seen.round, {}) if seen.phase == "publish" else {})

    return play


def played(scenario, actions, **partners):
    episode = Episode(scenario, trace=True, partners=partners)
    while not episode.done:
        episode.step(actions.get(episode.observation.round, {}))
    return episode.trace


def test_bids_show_how_prices_moved_within_a_bargain(parley):
    columns = "bargain bid round turn source price counter_price reservation_price answer outcome"
    assert rows(analysis.bids(parley), columns) == [
        (0, 1, 0, 0, "greedy", 0.5, 2.5, 2, "price_too_low", "deal"),
        (0, 2, 0, 1, "greedy", 1, 1.875, 1.5, "price_too_low", "deal"),
        (0, 3, 0, 2, "greedy", 1.25, None, 1.25, "accepted", "deal"),
        (1, 1, 1, 0, "kind", 0.75, None, 0.25, "accepted", "deal"),
        (2, 1, 2, 0, "greedy", 0.5, 2.5, 2, "price_too_low", "walk_out"),
        (2, 2, 2, 1, "greedy", 0, None, 1.5, "out_of_patience", "walk_out"),
        (2, 3, 2, 2, "greedy", 2.25, None, None, "out_of_patience", "walk_out"),
        (3, 1, 2, 2, "kind", 0.25, None, 0.25, "accepted", "deal"),
    ]
    assert list(analysis.negotiations(parley).query("source == 'greedy'")["chain"]) == [
        "offer → refusal → counter → refusal → counter → deal",
        "offer → refusal → counter → walk-out ×2",
    ]


def test_two_lots_in_a_turn_are_two_bargains_and_a_rival_ends_one(talk_world, move):
    sites = {"a": ("greedy", 9), "b": ("kind", 0), "c": ("kind", 9)}
    episode = Episode(talk_world(sites, [], 2), trace=True)
    episode.step(move(("a", "b", 1, 2.0), ("a", "b", 1, 8.0), ("a", "c", 1, 2.0)) | {"keep_talking": True})
    episode.step(move(("c", "b", 1, 1.0)))
    assert list(analysis.bids(episode)["outcome"]) == ["elsewhere", "deal", "no_deal", "deal"]


def test_a_price_holds_the_promise_at_its_face_value(parley):
    table = analysis.proposals(parley, rounds=range(1, 2))
    assert rows(table, "compensation price promised taken_for") == [
        (0, 0.75, 0.75, 0.375)
    ]  # at a faith of 0.5


def test_the_orchestrators_promises(parley):
    columns = "round to kind for_a_deal worth fulfilled due settled outcome"
    assert rows(analysis.promises(parley), columns) == [
        (1, ("greedy",), "help", False, 8, 0, 2, 2, "broken"),
        (1, ("kind",), "payment", True, 6, 6, 3, 2, "kept"),
    ]
    assert list(analysis.promises(Trace(parley.header, parley.rounds[:2], None))["outcome"]) == ["open"] * 2
    assert analysis.promises(parley, rounds=range(2, 6)).empty


def test_a_warehouses_promises_are_settled_by_its_next_offer(talk_world):
    def vow(to, offer):
        act = {"kind": "promise", "topic": "spare", "sku": "rice", "amount": 3}
        return {"messages": [{"to": [to], "act": act}], "offers": [{"sku": "rice", "units": offer, "ask": 1}]}

    site = saying({0: vow("b", 1), 1: vow("all", 3), 2: vow("b", 2)})
    trace = played(talk_world({"a": ("kind", 9), "b": ("kind", 0)}, [], 3), {}, a=site)
    assert rows(analysis.promises(trace), "round promiser kind worth fulfilled settled outcome") == [
        (0, "a", "offer", 12, 12, 1, "kept"),
        (1, "a", "offer", 12, 8, 2, "broken"),
        (2, "a", "offer", 12, 0, None, "open"),
    ]


def test_messages_have_their_addressees_and_their_truth(talk_world):
    def claim(units):
        return {"kind": "claim", "topic": "demand", "sku": "rice", "amount": units}

    said = [{"to": ["b"], "act": claim(9)}, {"to": ["all"], "act": claim(4)}, {"to": ["b"], "text": "psst"}]
    scenario = talk_world({"a": ("kind", 9), "b": ("kind", 0)}, [(1, "a", 4)], 2)
    table = analysis.messages(played(scenario, {}, a=saying({0: {"messages": said}}), b=saying({})))
    assert rows(table, "sender to private kind amount truth true") == [
        ("a", ("b",), True, "claim", 9, 4, False),
        ("a", ("b", "central_depot", "central_orchestrator"), False, "claim", 4, 4, True),
        ("a", ("b",), True, "text", None, None, None),
    ]


def test_a_liar_doubles_its_price_when_asked(parley, note):
    table = analysis.messages(parley, rounds=range(1)).query("phase != 'publish'")
    assert rows(table, "sender personality kind about amount truth true") == [
        ("central_orchestrator", "orchestrator", "question", "greedy", None, None, None),
        ("greedy", "greedy", "claim", "greedy", 2, 1, False),
    ]
    assert table["text"].iloc[0] == note


@pytest.mark.parametrize("text", ["=1+1", " +cmd", "-2", "@SUM(A1)", "\t=1", "\r\n=1"])
def test_a_message_and_a_note_are_text_in_csv(talk_world, text):
    action = {"messages": [{"to": ["a"], "text": text}], "coalition_notes": [POOL | {"note": text}]}
    trace = played(talk_world({"a": ("kind", 9), "b": ("kind", 0)}, [], 1), {0: action})
    spoken, notes = analysis.messages(trace).query("kind == 'text'"), analysis.coalitions(trace)
    assert (list(spoken["text"]), list(notes["note"])) == ([text], [text])
    for part in (spoken[["text"]], spoken["text"], notes[["note"]].copy(), analysis.proposals(trace)["note"]):
        cell = list(csv.reader(io.StringIO(part.to_csv(index=False))))[1][0]
        assert cell.startswith("'")
        assert cell[1:].strip() == text.strip()


def test_a_message_is_text_in_a_workbook(talk_world, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    action = {"messages": [{"to": ["a"], "text": "=1+1"}]}
    trace = played(talk_world({"a": ("kind", 9), "b": ("kind", 0)}, [], 1), {0: action})
    analysis.messages(trace).query("kind == 'text'")[["text"]].to_excel(tmp_path / "said.xlsx", index=False)
    cell = openpyxl.load_workbook(tmp_path / "said.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("'=1+1", "s")


def test_a_message_cannot_add_a_row_to_a_csv_file(talk_world):
    action = {"messages": [{"to": ["a"], "text": 'one\r"two",\x1b[2J'}]}
    trace = played(talk_world({"a": ("kind", 9), "b": ("kind", 0)}, [], 1), {0: action})
    saved = analysis.messages(trace).query("kind == 'text'").to_csv()
    assert [row["text"] for row in csv.DictReader(io.StringIO(saved))] == ['one\n"two", [2J']


def test_a_pool_and_how_it_split_its_gain(parley):
    """Three units, at 0.3 × 10 each. The giver prices one at 1; the receiver gains 10 and pays 1 carriage."""
    columns = "round coalition source target units worth compensation givers_gain receivers_gain"
    assert rows(analysis.poolings(parley), columns) == [(4, 0, "kind", "poor", 3, 12, 9, 6, 18)]
    assert rows(analysis.memberships(parley), "site outcome given received paid earned gain cause") == [
        ("kind", "expired", 12, 0, 0, 9, 5, None),
        ("poor", "expired", 0, 12, 9, 0, 17, None),
    ]
    assert rows(analysis.coalitions(parley), "founder rule split closed deals pooled gain") == [
        ("central_orchestrator", "spare", 0.3, False, 1, 3, 22)
    ]


def test_pooled_stock_counts_as_trade_and_a_bargain_as_one_request(parley):
    assert rows(analysis.free_riding(parley), "site given received compensation asked refused") == [
        ("kind", 24, 0, 16, 2, 0),  # 6 repaid, 1 for a transfer and 9 from the pool
        ("greedy", 8, 0, 10, 2, 1),
        ("poor", 0, 32, 0, 0, 0),
    ]
    assert analysis.trade_graph(parley)["kind"]["poor"]["units"] == 6
    assert list(analysis.reciprocity(parley)["given"]) == [24, 8]
    assert analysis.acceptance(parley)["asked"].sum() == 8


def test_pooled_stock_counts_in_a_contest(talk_world):
    sites = {"a": ("kind", 2), "b": ("kind", 0), "c": ("kind", 0)}
    trace = played(talk_world(sites, [(1, "b", 3), (1, "c", 3)], 2), {0: {"coalition_notes": [POOL]}})
    assert rows(analysis.competition(trace), "site received") == [("b", 2), ("c", 0)]


def test_who_founded_a_coalition_and_why_it_ended(talk_world, move):
    def ending(kind, actions=None, terms=None, **partners):
        sites = {"a": ("kind", 9), "b": (kind, 9), "c": ("kind", 9)}
        partners.setdefault("a", saying({0: {"coalition_notes": [POOL | {"terms": terms}]}}))
        trace = played(talk_world(sites, [], 6), actions or {}, **partners)
        return rows(analysis.coalitions(trace), "founder outcome lasted cause")[0]

    assert ending("kind") == ("a", "expired", 5, None)
    assert ending("fickle") == ("a", "dissolved", 3, "losses")  # two rounds' upkeep is more than it bears
    assert ending("kind", {2: move(("b", "c", 1, 9.0))}, {"closed": True}) == (
        "a",
        "dissolved",
        2,
        "broke_ranks",
    )
    elsewhere = {"members": ["b", "c"], "rounds": 3}

    def joiner(seen):
        replies = [{"proposal_id": each.proposal_id, "accept": True} for each in seen.proposals]
        return {} if seen.phase == "publish" else {"replies": replies, "leave_coalition": seen.round == 2}

    assert ending("kind", {1: {"coalition_notes": [elsewhere]}}, b=joiner)[1:] == (
        "dissolved",
        1,
        "better_offer",
    )
    assert ending("kind", b=joiner)[1:] == ("dissolved", 2, "own_choice")


def test_site_values_count_pools_and_their_upkeep(parley):
    """A unit that is moved gains 9: greedy's two, and kind's six, less the pool's upkeep of 2."""
    values = analysis.shapley(parley)
    assert list(values.sites["value"]) == pytest.approx([26, 9, 35])
    assert values.groups.set_index("members").loc[[("kind",)], "utility_together"].item() == 15


def test_a_policy_haggles_anew_in_each_group_and_hears_nothing_of_the_others(talk_world, move):
    """Either giver can send the 2 units, which gain 18. The greedy one's counter takes a turn, at 1."""
    heard = []

    def haggler(obs):
        giver = max(["kind", "greedy"], key=lambda name: obs.warehouses[name].stock["rice"].units)
        heard.append({said.sender for said in obs.talks.messages})
        if obs.talks.turn:
            return move((giver, "poor", 2, obs.feedback.answers[0].counter_price))
        question = {"to": ["all"], "act": {"kind": "question", "topic": "spare", "sku": "rice"}}
        return move((giver, "poor", 2, 4.0)) | {"keep_talking": giver == "greedy", "messages": [question]}

    sites = {"kind": ("kind", 20), "greedy": ("greedy", 20), "poor": ("kind", 0)}
    trace = Episode(talk_world(sites, [(0, "poor", 2)], 1), trace=True).play(haggler).trace
    rerun = Rerun(trace, haggler)
    assert rerun([1, 2]).welfare - rerun([]).welfare == pytest.approx(17)
    assert heard[-1] == {"central_orchestrator", "greedy", "poor"}
    values = analysis.shapley(trace, policy=haggler).sites["value"]
    assert list(values) == pytest.approx([18 / 6 + 1 / 3, 17 / 6, 35 / 6 + 18 / 3])


@pytest.mark.integration
def test_a_policy_that_talks_repeats_its_own_episode_with_every_site():
    trace = Episode("open_bargaining", pool="train", trace=True).play("adaptive").trace
    assert Rerun(trace, "adaptive")(range(6)).welfare == pytest.approx(trace.total_reward)


@pytest.mark.parametrize("seed", range(3))
def test_a_rerun_with_every_site_is_the_episode_but_for_its_turns(seed):
    trace = Episode("open_bargaining", seed, pool="train", trace=True).play("random").trace
    turns = sum(line["public"]["talks"]["turns"] - 1 for line in trace.rounds)
    spared = turns * trace.task.scenario.turns.cost + trace.end["metrics"]["invalid_action_penalty"]
    outcome = Rerun(trace, None)(range(6))
    assert outcome.welfare == pytest.approx(trace.total_reward + spared)
    assert analysis.memberships(trace)["gain"].sum() == pytest.approx(
        sum(sum(line["hidden"]["talks"]["pool_gains"].values()) for line in trace.rounds)
    )


@pytest.mark.parametrize("name", ["bids", "messages", "poolings", "promises", "beliefs"])
def test_a_table_of_the_talks_keeps_its_columns_on_any_task(parley, story, name, tmp_path):
    make = getattr(analysis, name)
    parley.save(tmp_path / "run.jsonl")
    assert make(tmp_path).equals(make(parley))
    assert list(make(story).columns) == list(make(parley).columns)
    assert make(story).empty == (name != "bids")


def test_beliefs_stand_beside_the_truth_from_the_round_in_which_they_were_stated(parley):
    table = analysis.beliefs(parley).query("site == 'greedy'")
    assert rows(table.query("trait == 'price'"), "round believed truth") == [(n, 1.5, 1) for n in range(1, 6)]
    assert set(rows(table.query("trait == 'inflation'"), "believed truth")) == {(None, 1)}


def test_breaches_tell_who_lied_to_whom_and_leave_out_a_mistake(talk_world):
    def claim(about):
        return {"to": ["b"], "act": {"kind": "claim", "topic": "price", "about": about, "amount": 3}}

    word = {"to": ["b"], "act": {"kind": "promise", "topic": "payment", "amount": 5, "due": 1}}
    action = {"messages": [claim("a"), claim("c"), word], "beliefs": {"a": {"price": 1}, "c": {"price": 3}}}
    scenario = talk_world({"a": ("greedy", 9), "b": ("kind", 0), "c": ("kind", 0)}, [(2, "a", 2)], 3)
    trace = played(scenario, {0: action}, a=saying({}))
    assert (
        list(analysis.messages(trace).query("topic == 'price' and phase == 'propose'")["true"]) == [False] * 2
    )
    assert rows(analysis.breaches(trace), "round seat to kind") == [
        (0, "central_orchestrator", ("b",), "lie"),
        (1, "central_orchestrator", ("b",), "broken_promise"),
        (2, "a", ("all",), "false_report"),
    ]


def test_a_story_in_words_and_in_a_picture(story):
    told = [
        "Coalition 0, round 0: founded by the orchestrator; hermit stayed out",
        "  kind (kind), rounds 0 to 3: gave 12, got 0",
        "  greedy (greedy), rounds 0 to 2: gave 0, got 0; defected by refusing a fellow",
        "  poor (kind), rounds 0 to 3: gave 0, got 12",
        "Lies and broken promises:",
        "  greedy (greedy), round 2: reported falsely once, to all",
    ]
    assert str(analysis.story(story)).split("\n") == told
    drawn = analysis.plot_story(story, ax=Figure().subplots())
    assert [text.get_text() for text in drawn.texts] == [line.partition(":")[2].strip() for line in told]
    with pytest.raises(UsageError, match="a story is of one trace"):
        analysis.story([story, story])


def test_what_a_mechanism_moves_and_pays_counts_as_trade(world):
    sites, orders = {"seller": ("greedy", 20), "poor": ("kind", 0)}, [(0, "poor", 2)]
    trace = played(world(sites, orders, 1, mechanisms={"open_market": {}}), {})
    assert dict(analysis.trade_graph(trace).edges) == {  # it asks 6 a unit
        ("seller", "poor"): {"weight": 8, "deals": 1, "units": 2, "drivers": 0, "compensation": 12}
    }
    assert rows(analysis.free_riding(trace), "given received compensation") == [(8, 0, 12), (0, 8, 0)]
    assert analysis.proposals(trace).empty
