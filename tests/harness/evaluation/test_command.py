import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("toy")

MAIN = "from supplymind.harness.commands.cli import main; main()"
# Once four episodes have started, the others wait for as long as the file "hold" is there.
STALLING = """
import os, time
from pathlib import Path

class Stalling:
    def __init__(self):
        with open("log", "a") as log:
            print(os.getpid(), file=log)
        while len(Path("log").read_text().split()) > 4 and Path("hold").exists():
            time.sleep(0.02)
    def __call__(self, observation):
        return {"units": 3}
"""


@pytest.mark.parametrize("workers", [1, 2])
def test_json_is_alone_on_standard_output(command, workers):
    Path("mine.py").write_text("print('hello')\ndef act(_):\n print('thinking')\n return {'units': 3}")
    policies = ["--policy", "mine.py:act", "--policy", "reference"]
    result = command("eval", "toy_puzzle", *policies, "--episodes", 2, "--workers", workers, "--json")
    mine, reference = json.loads(result.out)
    expected = {"task": "toy_puzzle", "policy": "mine.py:act", "episodes": 2, "reward": 9, "normalized": 0.5}
    assert mine.items() >= (expected | {"normalized_ci": [0.5, 0.5], "fill_rate": 0.75}).items()
    assert mine["score"] == pytest.approx(0.52495)
    assert (reference["privileged"], reference["versus"], reference["difference"]) == (
        True,
        "mine.py:act",
        0.5,
    )
    assert result.code == 0 and "thinking" in result.err and "4/4" in result.err


@pytest.mark.parametrize(("bar", "code"), [(-0.1, 0), (0, 0), (0.01, 1), ("nan", 2)])
def test_fail_under(command, bar, code):
    policies = ["--policy", "reference", "--policy", "reactive"]
    result = command("eval", "toy_week", *policies, "--episodes", 3, "--workers", 1, "--fail-under", bar)
    assert result.code == code
    assert ("reactive on toy_week: normalized 0 is under 0.01" in result.err) == (code == 1)


def test_a_failed_episode_shows_its_traceback_and_fails_the_command(command):
    Path("mine.py").write_text("def act(_): return 1 / 0")
    result = command("eval", "toy_week", "--policy", "mine.py:act", "--episodes", 2, "--workers", 1, "--json")
    (row,) = json.loads(result.out)
    assert (result.code, row["failed"], row["reward"]) == (1, 2, 0)
    assert 'mine.py", line 1' in result.err and "ZeroDivisionError" in result.err


def test_starting_up_loads_nothing_heavy():
    script = (
        "import sys, supplymind.harness.commands.evaluate, supplymind.testing\n"
        "print({'pandas', 'scipy', 'numba', 'distributed', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.integration
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_the_same_command_goes_on_after_a_signal(command, wait_until, how):
    Path("mine.py").write_text(STALLING)
    Path("hold").touch()
    log, journal = Path("log"), Path("run/journal.jsonl")
    arguments = shlex.split("eval toy_puzzle --policy mine.py:Stalling --episodes 9 --workers 2 --out run")
    arguments.append("--json")
    # A shell starts background jobs with Ctrl-C switched off.
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {MAIN}"
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            wait_until(
                lambda: (
                    log.exists()
                    and len(log.read_text().split()) - journal.read_text().count("\n") == 2
                    and len(log.read_text().split()) > 4
                )
            )
            if how == "ctrl-c":
                os.killpg(process.pid, signal.SIGINT)
            else:
                process.kill()
            # The workers share this pipe, so it closes only when they have ended too.
            _, err = process.communicate(timeout=30)
        finally:
            process.kill()
            Path("hold").unlink()
    if how == "ctrl-c":
        assert process.returncode == 130 and "same command" in err and "Traceback" not in err
    stored = journal.read_text().count("\n")
    log.write_text("")
    (row,) = json.loads(command(*arguments).out)
    assert (row["episodes"], row["normalized"]) == (9, 0.5)
    assert stored >= 3 and len(log.read_text().split()) == 9 - stored
