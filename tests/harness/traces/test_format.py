"""On the toy market, whose environment has no recorder of its own."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from supplymind import Episode, Trace, UsageError, evaluate, load_traces
from supplymind.harness.errors import EvaluationWarning
from supplymind.harness.traces import lines
from supplymind.harness.traces.lines import TraceError, TraceWarning


@pytest.fixture
def path(toy):
    """The puzzle's demand is 4 a day, so these earn 2, 4 and 2."""
    episode = Episode("toy_puzzle", trace="deep/er/toy.jsonl")
    for units in (2, 4, 6):
        episode.step({"units": units})
    return Path("deep/er/toy.jsonl")


def rewrite(path, change):
    rows = path.read_text().splitlines()
    path.write_text("".join(f"{row}\n" for row in change(rows)))


def edit(path, number, **fields):
    rewrite(
        path,
        lambda rows: [*rows[:number], json.dumps(json.loads(rows[number]) | fields), *rows[number + 1 :]],
    )


def test_a_trace_holds_the_scenario_seed_versions_actions_and_rewards(path):
    header, *rounds, end = map(json.loads, path.read_text().splitlines())
    assert (header["format_version"], header["seed"], header["pool"]) == (3, 0, "test")
    assert header["scenario"]["most"] == 9  # a default, which the scenario's file does not state
    assert {"supplymind", "python"} <= header["versions"].keys()
    assert [(line["action"]["units"], line["reward"]) for line in rounds] == [(2, 2), (4, 4), (6, 2)]
    assert (end["rounds"], end["finished"], end["total_reward"]) == (3, True, 8)


def test_each_round_is_on_disk_as_soon_as_it_is_played_and_a_malformed_action_is_not(toy):
    episode = Episode("toy_week", trace="a.jsonl")
    episode.step({"units": 1})
    for malformed in ({"units": "x"}, {"units": 10**5000}):
        with pytest.raises(UsageError, match="malformed"):
            episode.step(malformed)
    assert (episode.steps, len(Path("a.jsonl").read_text().splitlines())) == (1, 2)


def test_replay_confirms_a_trace_without_its_task(path, toy, command):
    (toy.ENVIRONMENT.folder / "scenarios" / "toy_puzzle.yaml").unlink()
    done = command("replay", path)
    assert (done.code, done.err) == (0, "")
    assert "confirmed: 3 rounds, total reward 8.00" in done.out


@pytest.mark.parametrize(
    ("number", "fields", "message"),
    [
        (2, {"reward": 5.0}, "round 1 differs: reward was recorded as 5.0, and replays as 4.0"),
        (2, {"action": {"units": 3}}, "round 1 differs: reward was recorded as 4.0, and replays as 3.0"),
        (3, {"action": {"unit": 3}}, "round 2 differs: its action cannot be played"),
        (1, {"events": ["made up"]}, "round 0 differs: events"),
        (1, {"public": {}}, "round 0 differs: public.text was recorded as 'absent'"),
        (4, {"total_reward": 80.0}, "end.total_reward was recorded as 80.0"),
    ],
)
def test_replay_names_the_first_difference(path, command, number, fields, message):
    edit(path, number, **fields)
    done = command("replay", path)
    assert done.code == 1
    assert message in done.out


def test_another_releases_wording_is_no_difference_but_its_rewards_are(path):
    edit(path, 0, versions={"supplymind": "0.0.1"})
    edit(path, 1, events=["put otherwise"])
    assert Trace.load(path).replay() is None
    edit(path, 3, reward=0.0)
    assert Trace.load(path).replay().round == 2


def test_a_trace_cut_at_any_byte_opens_up_to_its_last_whole_round(path):
    data = path.read_bytes()
    for length in range(data.index(b"\n"), len(data) - 1, 7):
        path.write_bytes(data[:length])
        with pytest.warns(TraceWarning, match="cut off"):
            trace = Trace.load(path)
        assert len(trace.rounds) == data[: length + 1].count(b"\n") - 1
        assert not trace.finished


def test_a_cut_trace_replays_with_a_warning_and_can_be_played_on(path, command):
    rewrite(path, lambda rows: [*rows[:3], rows[3][:20]])
    done = command("replay", path)
    assert (done.code, done.err) == (
        0,
        f"warning: {path} was cut off; it opens up to its last whole round, 1\n",
    )
    with pytest.warns(TraceWarning):
        trace = Trace.load(path)
    with pytest.raises(UsageError, match="only a finished episode"):
        trace.grade()
    assert trace.fork(2, action={"units": 4}).total_reward == 2 + 4 + 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r[:2] + r[3:], "there is a gap: round 1 is missing, and line 3 is round 2"),
        (lambda r: r[:3] + r[4:], "there is a gap: round 2 is missing, and line 4 is the end"),
        (lambda r: r[:3] + r[2:], "line 4 is out of order"),
        (lambda r: [*r[:2], r[2][:30], *r[3:]], "line 3 is damaged"),
        (lambda r: [r[0], r[1].replace('"reward":2.0', '"reward":NaN'), *r[2:]], "line 2 is damaged"),
        (lambda r: [r[0], r[1].replace('"reward":2.0', '"reward":"2"'), *r[2:]], "line 2 is damaged: reward"),
        (lambda r: r + r, "line 6 comes after the end"),
        (lambda r: r[1:], "not a trace"),
        (lambda r: [], "it is empty"),
        (lambda r: [r[0][:80]], "header is damaged or was cut off"),
        (lambda r: ['{"format": "supplymind-trace", "format_version": 4}'], "needs a newer release"),
        (
            lambda r: [r[0].replace('{"format_version":3', '{"format_version":99'), *r[1:]],
            "scenario: format_version 99 needs a newer",
        ),
        (lambda r: [r[0].replace('"days":3', '"days":"x"'), *r[1:]], "scenario: days"),
    ],
)
def test_a_faulty_trace_gets_a_clear_error(path, command, change, message):
    rewrite(path, change)
    done = command("replay", path)
    assert done.code == 2
    assert message in done.err


def test_a_missing_or_oversized_file_is_refused(path, monkeypatch):
    with pytest.raises(TraceError, match="No such file"):
        Trace.load("nowhere.jsonl")
    monkeypatch.setattr(lines, "MOST_BYTES", 100)
    with pytest.raises(TraceError, match="larger than the limit"):
        Trace.load(path)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_trace_saved_by_another_program_reads_the_same(path, save):
    clean = Trace.load(path)
    path.write_bytes(save(path.read_text()))
    (again,) = load_traces("deep")
    assert (again.header, again.rounds, again.end) == (clean.header, clean.rounds, clean.end)


def test_a_fork_keeps_the_past_and_changes_the_future(path):
    trace, before = Trace.load(path), path.read_bytes()
    assert trace.fork(1).steps == 1
    branch = trace.fork(1, action={"units": 1}, policy=lambda observation: {"units": 3}, trace="branch.jsonl")
    assert [line["reward"] for line in Trace.load("branch.jsonl").rounds] == [2, 1, 3]
    assert branch.grade() == branch.trace.grade()
    assert branch.trace.replay() is None
    assert path.read_bytes() == before


def test_a_forks_policy_knows_what_it_would_have_known(toy):
    class Counter:
        seen = 0

        def __call__(self, observation):
            self.seen += 1
            return {"units": self.seen}

    trace = Episode("toy_puzzle", trace=True).play(Counter).trace
    assert trace.fork(2, policy=Counter).trace.rounds == trace.rounds
    assert [line["action"]["units"] for line in trace.fork(1, action={}, policy=Counter).trace.rounds] == [
        1,
        0,
        3,
    ]
    Counter.waits_on_network = True
    assert trace.fork(2, policy=Counter).trace.rounds[2]["action"] == {"units": 1}


def test_a_fork_is_refused_outside_the_trace_and_after_a_difference(path):
    for round in (-1, 3, 1.0, True):
        with pytest.raises(UsageError, match="rounds 0 to 2"):
            Trace.load(path).fork(round)
    edit(path, 1, reward=9.0)
    with pytest.raises(TraceError, match="round 0 differs"):
        Trace.load(path).fork(1)


def test_a_privileged_policy_is_known_by_its_kind_and_not_by_its_name(toy):
    class Peeker(toy.Reference):
        pass

    Episode("toy_puzzle", trace="a.jsonl").play(Peeker)
    trace = Trace.load("a.jsonl")
    assert trace.privileged and '"policies":["Peeker (privileged)"]' in trace.report().html
    assert [trace.fork(round, policy="bold").trace.privileged for round in (0, 1)] == [False, True]


def test_a_policys_name_and_remarks_are_kept(toy):
    class Talker:
        def __call__(self, observation):
            return {}

        def remarks(self):
            return {"reply": "two\nlines \u2028 \ud800"}

    Episode("toy_week", trace="a.jsonl").play(Talker)
    trace = Trace.load("a.jsonl")
    assert (trace.policy, trace.rounds[0]["remarks"]) == ("Talker", Talker().remarks())
    assert trace.report("a.html").html


def test_run_writes_a_trace_and_a_report_and_keeps_its_json_clean(toy, command):
    done = command("run", "toy_week", "--seed", 3, "--trace", "t.jsonl", "--report", "r.html", "--json")
    assert json.loads(done.out) == Trace.load("t.jsonl").grade().model_dump()
    assert command("report", "t.jsonl").code == 0
    assert Path("t.html").read_text() == Path("r.html").read_text()


def test_nothing_else_is_overwritten(path, command):
    Path("notes.txt").write_text("mine")
    before = path.read_bytes()
    for arguments in (
        ["run", "toy_week", "--trace", "notes.txt"],
        ["run", "toy_week", "--trace", "notes.txt/a.jsonl"],
        ["run", "toy_week", "--trace", path, "--policy", "misspelt"],
        ["run", "toy_week", "--trace", "same", "--report", "same"],
        ["report", path, "-o", path],
        ["report", path, "-o", "notes.txt"],
        ["report", path, "-o", "deep"],
    ):
        assert command(*arguments).code == 2, arguments
    assert (Path("notes.txt").read_text(), path.read_bytes()) == ("mine", before)


def test_a_report_replaces_a_report_but_no_page_of_the_users_own(path, command):
    assert command("report", path, "-o", "r.html").code == command("report", path, "-o", "r.html").code == 0
    page = path.with_suffix(".html")
    page.write_text("<!doctype html><p>mine")
    for arguments in (["report", path], ["run", "toy_week", "--report", page]):
        assert "is not a report" in command(*arguments).err
    assert page.read_text() == "<!doctype html><p>mine"


@pytest.mark.filterwarnings("ignore:.*was cut off")
def test_a_trace_survives_the_episode_that_crashes_in_its_place(path):
    before, kept = path.read_bytes(), path.with_name(f"{path.name}.replaced")
    with pytest.raises(ZeroDivisionError):
        Episode("toy_week", trace=path).play(lambda _: 1 / 0)
    assert path.read_bytes() == before
    for _ in range(2):
        next(Episode("toy_week", trace=path).rollout("noop"))
        assert (len(Trace.load(path).rounds), kept.read_bytes()) == (1, before)
    assert len(load_traces(path.parent)) == 1
    Episode("toy_week", trace=path).play("noop")
    assert Trace.load(path).finished
    assert not kept.exists()


def test_plain_text_is_not_passed_off_as_gzip(toy):
    with pytest.raises(UsageError, match="compress it afterwards"):
        Episode("toy_week", trace="a.jsonl.gz")
    assert not Path("a.jsonl.gz").exists()


def test_a_report_loads_no_policy_that_a_trace_names(path):
    Path("sub").mkdir()
    Path("sub/mine.py").write_text("open('ran', 'w')\nact = dict")
    edit(path, 1, policy="lost")
    edit(path, 2, policy="sub/mine.py:act")
    assert '"policies":["lost","mine.py:act"]' in Trace.load(path).report().html
    assert not Path("ran").exists()


def test_eval_records_every_episode_of_every_policy(toy):
    policies = {"../odd name": "noop", "reactive": "reactive"}
    results = evaluate(policies, "toy_week", 11, pool="train", workers=1, trace="traces", progress=False)
    traces = load_traces("traces")
    assert [(each.policy, each.seed) for each in traces] == [
        (p, seed) for p in policies for seed in range(11)
    ]
    assert [trace.grade().normalized for trace in traces] == list(results.episodes["normalized"])


def test_a_resumed_eval_says_which_episodes_have_no_trace(toy):
    options = {"episodes": 2, "workers": 1, "out": "run", "progress": False}
    evaluate("noop", "toy_week", **options)
    with pytest.warns(EvaluationWarning, match="2 episodes in run are not played again"):
        evaluate("noop", "toy_week", trace="traces", **options)


@pytest.mark.integration
def test_eval_records_in_worker_processes_and_on_a_cluster(toy, command):
    from distributed import Client

    assert (
        command("eval", "toy_week", "--policy", "bold", "--episodes", 3, "--workers", 2, "--trace", "a").code
        == 0
    )
    local = {
        "processes": False,
        "protocol": "tcp://",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with Client(n_workers=1, **local) as client:
        evaluate("bold", "toy_week", 3, scheduler=client, trace="b", progress=False)
    assert [trace.rounds for trace in load_traces("a")] == [trace.rounds for trace in load_traces("b")]
    assert len(load_traces("b")) == 3


def test_without_a_trace_nothing_that_draws_a_report_is_loaded():
    code = (
        "import sys, fleetmind, supplymind; supplymind.Episode('easy_dispatch').play('noop');"
        "env = fleetmind.parallel_env(); env.reset(); env.step(dict.fromkeys(env.agents, 0));"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "fleetmind.game" in loaded
    assert not {"jinja2", "matplotlib"} & set(loaded.split())


@pytest.mark.parametrize("filler", [b"\n", b" ", b"0,", b"{}\n"])
@pytest.mark.parametrize("start", [b"", b'{"format":"supplymind-trace","format_version":1}\n'])
def test_a_small_archive_of_padding_is_refused_before_it_is_unpacked(tmp_path, start, filler):
    bomb = tmp_path / "bomb.jsonl.gz"
    bomb.write_bytes(gzip.compress(start) + gzip.compress(filler * 2**20) * 100)
    with pytest.raises(TraceError, match=r"unpacks to over|not a trace's header"):
        Trace.load(bomb)
