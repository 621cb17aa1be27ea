import pytest
from matplotlib.figure import Figure

from supplymind import Episode, Trace, UsageError, analysis
from supplymind_agents.planning import Adaptive
from tests.supplymind.analysis.flawed import PLANTED, PLANTED_IN_TALKS


def played(scenario, *actions):
    episode = Episode(scenario, trace=True)
    for action in actions:
        episode.step(action)
    return episode.play("noop").trace


def figures(diagnosis, skill):
    row = diagnosis.skills.set_index("skill").loc[skill]
    return row["amount"], row["share"]


def test_the_story_by_hand(story):
    """Of 12 units ordered, 6 are served. Greedy takes 4 a unit, and is paid 10 for 2."""
    diagnosis = analysis.diagnose(story, versus="noop")
    assert figures(diagnosis, "overpaying") == pytest.approx((2, 2 / 13))
    assert figures(diagnosis, "doomed_proposals") == pytest.approx((1, 1 / 3))
    assert figures(diagnosis, "illegal_entries") == pytest.approx((2, 2 / 6))
    assert figures(diagnosis, "unused_budget") == pytest.approx((200 - 13 - 2, 185 / 200))
    missed = diagnosis.missed[["round", "source", "target", "units", "price", "gain", "obstacle"]]
    assert missed.fillna("").to_numpy().tolist() == [
        [2, "kind", "hermit", 4, 4, 36, ""],
        [2, "kind", "poor", 2, 2, 18, "refused"],
    ]
    assert figures(diagnosis, "missed_deals") == pytest.approx((36, 36 / (36 + 18 + 50)))
    assert diagnosis.welfare["lost"].sum() == 120 - story.total_reward
    assert diagnosis.gaps("site")["unnamed"].to_dict() == {"hermit": 0, "poor": -45}
    assert diagnosis.gaps("round")["unnamed"].to_dict() == {1: -27, 2: 0, 3: -18}
    assert analysis.diagnose(story, "noop", rounds=range(2)).gaps().sum().item() == -27
    assert "unnamed is 45 ahead of noop in this episode" in str(diagnosis)


def test_goods_beyond_the_true_need_went_to_a_claim_or_to_no_need_at_all(world, move):
    scenario = world({"kind": ("kind", 20), "liar": ("greedy", 0)}, [(0, "liar", 3)], 1)
    diagnosis = analysis.diagnose(played(scenario, move(("kind", "liar", 10, 10.0))), "noop")
    assert figures(diagnosis, "false_needs") == pytest.approx((3 * 4, 0.3))
    assert figures(diagnosis, "needless_shipments") == pytest.approx((4 * 4, 0.4))


def test_a_matched_offer_is_measured_against_what_asking_would_have_cost(world):
    scenario = world({"seller": ("greedy", 20), "poor": ("kind", 0)}, [(0, "poor", 2)], 1)
    trace = Episode(scenario, trace=True).play("reactive").trace
    assert figures(analysis.diagnose(trace, trace), "overpaying") == pytest.approx((2 * (6 - 4), 1 / 3))


def test_trust_is_unused_where_a_more_trusting_site_was_cheaper(world, move):
    types = {"kind": {"starting_trust": 0}, "fickle": {"starting_trust": 1}}
    sites = {"stranger": ("kind", 9), "friend": ("fickle", 9), "poor": ("kind", 0)}
    scenario = world(sites, [(0, "poor", 4)], 1, personalities=types, relationships={"trust_discount": 0.5})
    diagnosis = analysis.diagnose(played(scenario, move(("stranger", "poor", 4, 4.0))), "noop")
    assert figures(diagnosis, "unused_trust") == pytest.approx((2, 0.5))


@pytest.mark.parametrize(
    ("settings", "later_order", "deal"),
    [
        ({}, 0, ("transfers", 5, 45, "")),
        ({}, 3, ("transfers", 2, 18, "")),  # the giver comes to need the rest itself
        ({"budget": {"starting": 1}}, 0, ("transfers", 5, 45, "budget")),
        ({"skus": {"rice": {"depot_stock": 4}}, "depot": {"guarded_chance": 0}}, 5, ("depot", 4, 36 - 2, "")),
        (
            {"warehouses": {"poor": {"stock": {"rice": 8}, "drivers": 0}}, "switches": {"loans": True}},
            5,
            ("loans", 1, 80 - 0.08, ""),
        ),
    ],
)
def test_a_missed_deal_gains_what_making_it_gains(world, move, settings, later_order, deal):
    orders = [(1, "poor", 8), (2, "kind", later_order)][: 1 + bool(later_order)]
    scenario = world({"kind": ("kind", 5), "poor": ("kind", 0)}, orders, 3, **settings)
    idle = played(scenario)
    [row] = analysis.diagnose(idle, idle).missed.fillna("").itertuples()
    assert (row.lever, row.units, pytest.approx(row.gain), row.obstacle) == deal
    ends = {"from_warehouse": "kind", "to_warehouse": "poor", "compensation": row.price}
    action = {
        "transfers": move(("kind", "poor", row.units, row.price)),
        "depot": {"central_replenishments": [{"to_warehouse": "poor", "sku": "rice", "units": row.units}]},
        "loans": {"driver_loans": [ends | {"driver_count": row.units}]},
    }[row.lever]
    gained = played(scenario, *[{}] * row.round, action).total_reward - idle.total_reward
    assert gained == pytest.approx(0 if row.obstacle else row.gain)


@pytest.mark.parametrize(
    "task", ["cooperative_restock", pytest.param("open_bargaining", marks=pytest.mark.integration)]
)
def test_the_losses_account_for_all_welfare(task):
    episodes = [Episode(task, 1, trace=True).play(policy) for policy in ("random", "adaptive", "reactive")]
    diagnosis, world = analysis.diagnose(episodes[:2], versus=episodes[2]), episodes[0].game.world
    orders = world.orders[: world.hidden["orders"]]
    most = orders["units"] @ (orders["value"] - world.rules["delivery_cost"])
    results = [episode.result for episode in episodes]
    assert diagnosis.welfare.groupby("trace")["lost"].sum().tolist() == pytest.approx(
        [most - each for each in results[:2]]
    )
    for by in "lever", "site", "round":
        assert diagnosis.gaps(by).sum().tolist() == pytest.approx([results[2] - each for each in results[:2]])


@pytest.mark.integration
@pytest.mark.parametrize(
    ("task", "episodes"),
    [
        ("cooperative_restock", 2),
        ("scarcity_negotiation", 2),
        ("crisis_coalition", 2),
        ("national_network", 1),
        ("hidden_motives", 2),
    ],
)
def test_a_planted_flaw_is_named_first(task, episodes):
    policies = [*PLANTED.values(), "informed"]
    diagnosis = analysis.diagnose(
        Episode(task, seed, trace=True).play(policy) for policy in policies for seed in range(episodes)
    )
    named = [list(rows[rows["flaw"]]["skill"]) for _, rows in diagnosis.skills.groupby("policy", sort=False)]
    assert named.pop() == []
    for planted, flaws in zip(PLANTED, named, strict=True):
        if planted == "missed_deals":  # the money for those deals is left over too
            flaws = [flaw for flaw in flaws if flaw != "unused_budget"]
        assert flaws[:1] == [planted]


@pytest.mark.integration
def test_a_flaw_in_the_talks_is_named_first():
    def episodes():
        for name, (_, options) in PLANTED_IN_TALKS.items():
            for seed in range(8):
                policy = Adaptive(**options)
                policy.__name__ = name
                yield Episode("good_faith", seed, pool="train", trace=True).play(policy)

    first = analysis.diagnose(episodes(), "adaptive").flaws.groupby("policy")["skill"].first()
    assert dict(first) == {name: skill for name, (skill, _) in PLANTED_IN_TALKS.items()}


def test_by_default_the_talks_are_compared_with_a_policy_that_is_told_nothing(parley):
    findings = analysis.diagnose(parley).skills.set_index("skill")["finding"]
    assert "For adaptive it is" in findings["listening"] and "For informed" in findings["false_needs"]


def test_versus_may_be_files_and_a_trace_may_be_unfinished(story, tmp_path):
    story.fork(0, policy="noop").trace.save(tmp_path / "noop.jsonl")
    unfinished = Trace(story.header, story.rounds[:2], None)
    for versus in tmp_path, str(tmp_path / "noop.jsonl"):
        assert analysis.diagnose(unfinished, versus).gaps().sum().item() == -27


def test_what_cannot_be_compared_is_refused(story, world):
    other = played(world({"a": ("kind", 1)}, [], 1))
    for versus, message in [
        (other, "no trace of the case"),
        ([story, story.fork(0, policy="noop")], "traces of one policy"),
        (Trace(story.header, story.rounds[:1], None), "is shorter than"),
    ]:
        with pytest.raises(UsageError, match=message):
            analysis.diagnose(story, versus)


def test_the_plot_shows_each_part(story):
    diagnosis = analysis.diagnose(story, "noop")
    skills = analysis.plot_diagnosis(diagnosis, ax=Figure().subplots())
    assert skills.patches[0].get_width() == pytest.approx(2 / 13)
    sites = analysis.plot_diagnosis(diagnosis, by="site", ax=Figure().subplots())
    assert [bar.get_width() for bar in sites.patches] == [0, -45]
    rounds = analysis.plot_diagnosis(diagnosis, by="round", ax=Figure().subplots())
    assert list(rounds.lines[0].get_ydata()) == [-27, -27, -45]


def test_partners_in_python_are_given_again(world):
    partners = {"a": lambda seen: {}}
    episode = Episode(world({"a": ("kind", 1), "b": ("kind", 0)}, [], 2), trace=True, partners=partners)
    assert analysis.diagnose(episode.play("noop"), "noop", partners=partners).welfare["gap"].sum() == 0


def test_the_talks_skills_by_hand(talk_world, move, story):
    """The giver takes 4 a unit at least, and 8 at first. Five units are wanted, and there is 24 to spend."""
    sites, orders = {"a": ("greedy", 20), "b": ("kind", 0)}, [(0, "b", 5)]
    scenario = talk_world(sites, orders, 1, budget={"starting": 24})
    blunt = played(scenario, move(("a", "b", 3, 24.0)))
    shrewd = played(scenario, move(("a", "b", 4, 16.0)) | {"keep_talking": True}, move(("a", "b", 4, 24.0)))
    diagnosis = analysis.diagnose(blunt, shrewd)
    # It paid 24 where 1.5 × 12 would have done. That 6 buys a unit worth 10, and it saved a turn's cost.
    assert figures(diagnosis, "haggling") == pytest.approx((0.35 * 10 - 1, (0.35 * 10 - 1) / (9 - 1)))
    assert (
        "2.00 times the least that givers take. For unnamed it is 1.50." in diagnosis.skills["finding"].sum()
    )
    assert [figures(diagnosis, skill)[0] for skill in ("promises", "coalitions", "listening")] == [0, 0, 0]
    lavish = played(scenario, move(("a", "b", 2, 24.0)))
    skills = analysis.diagnose(lavish, shrewd).skills.set_index("skill")
    assert skills["excess"]["overpaying"] == pytest.approx(8 / 24)
    assert skills["flaw"]["haggling"] and not skills["flaw"]["overpaying"]
    assert not analysis.diagnose(shrewd, blunt).skills.query("unit == 'welfare'")["flaw"].any()
    assert "haggling" not in analysis.diagnose(story, "noop").skills["skill"].array
