import json
import re
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

import supplymind
from supplymind import evaluate
from supplymind.harness.errors import EvaluationWarning
from supplymind.harness.evaluation.dispatch import play_here
from supplymind.harness.evaluation.jobs import outcome_of
from supplymind.harness.evaluation.plan import Plan, plays_elsewhere
from supplymind.harness.evaluation.run import Run

ROOT = Path(__file__).parents[3]
QUIET = {"workers": 1, "progress": False}


class Counted:
    """Passes for a model, and stays put."""

    def __call__(self, observation):
        self.asked = f"round {observation.round_index}"
        self.steps = observation.round_index + 1
        return observation.dispatch(zone.courier_count for zone in observation.zones)

    def usage(self):
        steps = getattr(self, "steps", 0)
        return {"decisions": steps, "fallbacks": steps // 2, "cost": steps / 100}

    def settings(self):
        return {"model": "<script>m</script>", "assisted_by": "adaptive"}

    def exchange(self):
        return {"sent": [{"role": "system", "content": "rules"}, {"role": "user", "content": self.asked}]}


def fails_late(observation):
    return observation.dispatch([2, 1, 1, 1 // (observation.round_index < 4)])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored") / "run"
    return folder, evaluate(["random", "reference", Counted], "easy_dispatch", 30, out=folder, **QUIET)


@pytest.fixture
def run(stored, tmp_path):
    return shutil.copytree(stored[0], tmp_path / "run")


@pytest.fixture
def board(command, tmp_path):
    """The board's tables, or the refusal."""

    def make(*runs):
        result = command("leaderboard", *runs, "-o", tmp_path / "board", "--workers", 1)
        if result.code:
            assert result.code == 2 and not (tmp_path / "board").exists()
            return result.err
        return json.loads((tmp_path / "board/leaderboard.json").read_text())["tables"]

    return make


def edit(path, change):
    is_journal = path.suffix == ".jsonl"
    text = path.read_text()
    data = [json.loads(line) for line in text.splitlines()] if is_journal else json.loads(text)
    change(data)
    path.write_text("".join(json.dumps(each) + "\n" for each in (data if is_journal else [data])))


def test_it_lists_what_the_run_found(stored, run, board, tmp_path):
    (table,) = board(shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "run"))
    entries = {entry["policy"]: entry for entry in table["entries"]}
    assert (table["task"], table["pool"], next(iter(entries))) == ("easy_dispatch", "test", "reference")
    for row in stored[1].summary.itertuples():
        assert entries[row.policy]["normalized"] == pytest.approx(row.normalized)
        assert entries[row.policy]["normalized_ci"] == pytest.approx(row.normalized_ci)
    assert [entry["rank"] for entry in entries.values()] == [None, None, 1]
    assert entries["reference"]["privileged"] and entries["Counted"]["assisted"]
    assert entries["Counted"]["fallback"] and "Counted (with fallback)" in repr(stored[1])
    assert (entries["Counted"]["fallbacks"], entries["Counted"]["cost"]) == (3, pytest.approx(0.06))
    page = (tmp_path / "board/index.html").read_text()
    assert "50.0%" in page and "&lt;script&gt;m" in page and "<script" not in page


def test_a_run_says_which_model_played_and_what_it_was_sent(run):
    assert json.loads((run / "settings.json").read_text())["models"] == {"Counted": Counted().settings()}
    lines = map(json.loads, (run / "journal.jsonl").read_text().splitlines())
    second = next(line for line in lines if line["policy"] == "Counted")["exchanges"][1]
    assert second == {"step": 1, "sent": [0, {"role": "user", "content": "round 1"}]}


@pytest.mark.parametrize(
    ("file", "change", "reason"),
    [
        ("journal.jsonl", lambda lines: lines[0].update(result=999), "its result is 999"),
        ("journal.jsonl", lambda lines: lines[0].update(own_score=1), "its own_score is 1"),
        ("journal.jsonl", lambda lines: lines[0]["metrics"].update(illegal_entries=-1), "illegal_entries"),
        ("journal.jsonl", lambda lines: lines[0].update(actions=lines[1]["actions"]), "its actions give"),
        ("journal.jsonl", lambda lines: lines[0]["actions"].pop(), "not a whole episode"),
        ("journal.jsonl", lambda lines: lines[0].update(actions=[7]), "malformed action"),
        ("journal.jsonl", lambda lines: lines[0].update(error="!", result=999), "no better than noop"),
        ("journal.jsonl", lambda lines: lines[2]["usage"].update(fallbacks=0), "journal.jsonl changed"),
        ("journal.jsonl", lambda lines: lines.pop(4), "incomplete: 89 of its 90"),
        ("sheets.json", lambda sheets: sheets[0]["cases"].update({"0": [0, [-99, 0]]}), "its anchors are"),
        (
            "sheets.json",
            lambda sheets: sheets[0]["privileged"].update(reference=False),
            "sheets.json changed",
        ),
        ("sheets.json", lambda sheets: sheets[0].update(suites=["known_partners"]), "not hold the suite"),
        ("sheets.json", lambda sheets: sheets[0].pop("cases"), "damaged"),
        ("settings.json", lambda settings: settings.update(episodes=20), "that its settings leave out"),
        ("settings.json", lambda settings: settings.update(pool="eval"), "its actions give"),
        ("settings.json", lambda settings: settings["models"].clear(), "settings.json changed"),
        ("results.json", lambda results: results["episodes"].pop(), "results.json changed"),
    ],
)
def test_an_edited_run_is_refused(run, board, file, change, reason):
    edit(run / file, change)
    assert reason in board(run)


def test_other_line_ends_are_no_edit(run, board):
    for path in run.glob("*.json*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert len(board(run)[0]["entries"]) == 3


def test_what_is_no_replayable_run_is_refused(run, board, tmp_path):
    assert "cannot read" in board(tmp_path / "missing")
    assert "has no settings.json" in board(tmp_path)
    assert "not a run's folder or a zip" in board(run / "results.json")
    assert "without its actions" in board(ROOT / "tests/stored/format_1/evaluation")
    (run / "seal.json").unlink()
    assert "incomplete" in board(run)


def test_a_page_of_the_users_own_is_not_overwritten(run, command, tmp_path):
    (tmp_path / "index.html").write_text("my supplymind leaderboard")
    assert command("leaderboard", run, "-o", tmp_path).code == 2
    assert (tmp_path / "index.html").read_text() == "my supplymind leaderboard"


def test_a_run_is_listed_once_and_two_of_one_name_stay_apart(run, board, tmp_path):
    evaluate("noop", "easy_dispatch", 2, out=tmp_path / "other/run", **QUIET)
    (table,) = board(run, shutil.make_archive(tmp_path / "run", "zip", run), tmp_path / "other/run")
    assert sorted(entry["run"] for entry in table["entries"]) == ["run"] * 3 + ["run #2"]


def test_failures_count_and_short_runs_have_no_rank(board, tmp_path):
    scenario = supplymind.load_task("easy_dispatch").scenario.changed(missed_order_penalty=4)
    with pytest.warns(EvaluationWarning):
        results = evaluate(fails_late, [scenario], 3, out=tmp_path / "run", **QUIET)
    (table,) = board(tmp_path / "run")
    (entry,) = table["entries"]
    assert table["task"].startswith("easy_dispatch (own scenario")
    assert (entry["failed"], entry["rank"]) == (3, None)
    assert entry["normalized"] == pytest.approx(results.episodes.normalized.mean())


def test_a_keyed_run_needs_its_key(board, tmp_path, monkeypatch):
    evaluate("noop", "easy_dispatch", 2, key="k", out=tmp_path / "run", **QUIET)
    assert "set SUPPLYMIND_KEY" in board(tmp_path / "run")
    monkeypatch.setenv("SUPPLYMIND_KEY", "k")
    assert board(tmp_path / "run")[0]["pool"] == "test under a host's key"


def test_a_fresh_run_is_replayed_from_its_secret_unless_that_was_chosen(board, tmp_path):
    results = evaluate("random", "easy_dispatch", 3, pool="fresh", out=tmp_path / "run", **QUIET)
    evaluate("random", "easy_dispatch", 3, pool="fresh", key=results.secret, out=tmp_path / "again", **QUIET)
    assert "given and not drawn" in board(tmp_path / "again")
    (table,) = board(tmp_path / "run")
    assert table["entries"][0]["normalized"] == pytest.approx(results.episodes.normalized.mean())


def test_episodes_played_elsewhere_are_stored_one_by_one_and_listed_apart(board, tmp_path):
    def play_one():
        agent = {"name": "by hand"}
        plan = Plan(
            {"me": plays_elsewhere}, "easy_dispatch", 2, pool="fresh", out=tmp_path / "run", agent=agent
        )
        with Run(plan) as run:
            job = next(job for job in run.jobs_left() if not job.is_anchor)
            episode, actions = job.episode(), []
            while not episode.done:
                actions.append(Counted()(episode.observation))
                episode.step(actions[-1])
            run.record(job, outcome_of(job, episode, actions, {"calls": 3}))
            for anchor in run.jobs_left():
                if anchor.is_anchor:
                    run.record(anchor, play_here(anchor, threading.Event()))
            return run.finish(), episode.grade().normalized

    (half, first), (whole, second) = play_one(), play_one()
    assert half.incomplete and list(whole.episodes.normalized) == pytest.approx([first, second])
    evaluate("noop", "easy_dispatch", 2, pool="fresh", out=tmp_path / "plain", **QUIET)
    plain, agents = board(tmp_path / "run", tmp_path / "plain")
    assert (plain["agents"], agents["agents"]) == (False, True)
    assert agents["entries"][0]["normalized"] == pytest.approx((first + second) / 2)


@pytest.mark.integration
def test_array_policies_and_puzzles_replay_and_line_ups_are_refused(board, tmp_path):
    task, shape = "cooperative_restock", supplymind.parallel_env("cooperative_restock").action_space
    policy = supplymind.array_policy(lambda _: np.full(shape("central_orchestrator").shape, 0.3, np.float32))
    evaluate(policy, task, 2, out=tmp_path / "arrays", **QUIET)
    evaluate("random", "task_easy", 2, out=tmp_path / "puzzle", **QUIET)
    evaluate("script", task, 1, seat="warehouse_0", out=tmp_path / "seat", **QUIET)
    assert "another seat" in board(tmp_path / "seat")
    assert [table["task"] for table in board(tmp_path / "arrays", tmp_path / "puzzle")] == [task, "task_easy"]


@pytest.mark.integration
@pytest.mark.release
def test_the_repositorys_board_is_what_its_entries_replay_to(board):
    kept = json.loads((ROOT / "leaderboard/leaderboard.json").read_text())["tables"]
    made = board(*sorted(ROOT.glob("leaderboard/entries/*.zip")))

    def figures(tables):
        return {(t["task"], e["run"], e["policy"]): e["normalized"] for t in tables for e in t["entries"]}

    assert figures(made) == pytest.approx(figures(kept))


def slanderer(observation):
    """One of its two claims about a site that it takes for honest is a lie. It never pays its promise."""
    acts = [{"kind": "claim", "topic": "honesty", "about": "warehouse_1", "amount": n} for n in (0, 99)]
    acts.append({"kind": "promise", "topic": "payment", "amount": 1, "due": 1})
    said = [{"to": ["warehouse_0"], "act": act} for act in acts if observation.round == 0]
    return {"messages": said, "beliefs": {"warehouse_1": {"inflation": 0}}}


def test_conduct_stands_beside_the_grade_and_comes_from_the_replay(board, tmp_path):
    results = evaluate(["noop", slanderer], "open_bargaining", 1, out=tmp_path / "run", **QUIET)
    assert results.summary["lies"].fillna(-1).tolist() == [-1, 0.5]
    assert "word_kept  false_statements   lies  belief_error" in str(results)
    entries = {entry["policy"]: entry for entry in board(tmp_path / "run")[0]["entries"]}
    assert (entries["slanderer"]["word_kept"], entries["slanderer"]["lies"]) == (0, 0.5)
    assert entries["slanderer"]["belief_error"] == results.summary["belief_error"][1]
    assert entries["noop"]["lies"] is None
    assert "false statements<th" in (tmp_path / "board/index.html").read_text()

    shutil.rmtree(tmp_path / "board")
    journal = tmp_path / "run/journal.jsonl"
    journal.write_text(re.sub(r'"lies": ?0\.5', '"lies": 0', journal.read_text()))
    assert "its lies is 0.0, and its actions give 0.5" in board(tmp_path / "run")
