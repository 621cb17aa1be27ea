"""`eval --estimate` and `--max-cost`."""

import json

import pytest

from supplymind import Results, evaluate

pytestmark = pytest.mark.integration

# The scripted server reports 100 and 7 tokens, so a request costs 1 and an episode of three steps 3.
PRICED = "llm:m,retries=0,input_price=10000,output_price=0"


def test_an_estimate_calls_nobody_writes_nothing_and_counts_a_runs_requests(
    server, network, command, tmp_path
):
    run = ["eval", network, "--policy", "llm:m,input_price=3,output_price=15", "--policy", "noop"]
    run += [
        "--partner",
        "north=llm:n,input_price=3,output_price=15",
        "--episodes",
        4,
        "--out",
        tmp_path / "run",
    ]
    rows = json.loads(command(*run, "--estimate", "--json").out)
    assert (server.requests, (tmp_path / "run").exists()) == ([], False)
    # The partner acts twice a round, and also in the episodes that grade the others.
    assert [row["requests"] for row in rows] == [4 * 9, 4 * 6, 4 * 6]
    for row in rows:
        priced = (3 * row["prompt_tokens"] + 15 * row["completion_tokens"]) / 1e6
        assert row["cost"] == pytest.approx(priced, rel=1e-3)
    assert command(*run).code == 0
    assert len(server.requests) == sum(row["requests"] for row in rows)


def test_an_estimate_needs_no_address_and_says_what_it_lacks(command, city):
    shown = command("eval", city, "--policy", "llm:m", "--estimate")
    assert (shown.code, shown.out.splitlines()[1].split()[:4]) == (0, ["llm:m", "city", "100", "300"])
    assert "give each model its input_price" in shown.out
    assert "nothing to estimate" in command("eval", city, "--policy", "noop", "--estimate").err


def test_an_estimate_of_the_talks_takes_every_turn(command):
    run = ["eval", "open_bargaining", "--policy", "llm", "--episodes", 1, "--estimate", "--json"]
    assert json.loads(command(*run).out)[0]["requests"] == 60


def test_a_limit_is_kept_loses_no_episode_and_the_run_goes_on(server, city, command, tmp_path):
    run = ["eval", city, "--policy", PRICED, "--episodes", 12, "--out", tmp_path / "run", "--workers", 1]
    for limit, episodes in [(0, 0), (17, 5), (17, 5), (21, 7)]:
        stopped = command(*run, "--max-cost", limit)
        assert (stopped.code, len(server.requests)) == (1, 3 * episodes)
        assert f"Stopped at a cost of {3 * episodes}," in stopped.err
        assert f"{episodes} of its 12 episodes" in stopped.out
    assert (command(*run, "--max-cost", 36).code, len(server.requests)) == (0, 36)
    assert not Results.load(tmp_path / "run").incomplete


def test_a_partners_cost_counts(server, network):
    with pytest.warns(UserWarning, match="Stopped at a cost of 12,"):
        evaluate("noop", network, 9, partners={"north": PRICED}, max_cost=13, workers=1, progress=False)


def test_a_limit_that_cannot_be_kept_is_not_ignored(server, city, command):
    def refusal(policy, limit=5):
        return command(
            "eval", city, "--policy", policy, "--max-cost", limit, "--workers", 1, "--episodes", 3
        ).err

    assert "needs the input_price" in refusal("llm:m")
    assert "from 0 up" in refusal(PRICED, "nan")
    server.script = [(200, {"choices": [{"message": {"content": "{}"}}]})]
    assert "reports no tokens" in refusal(PRICED)
    assert len(server.requests) == 3
