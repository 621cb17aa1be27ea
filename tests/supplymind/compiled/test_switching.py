"""When an entry leaves Python for machine code, and that nothing but time depends on it."""

import math
import os
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest

import supplymind
from supplymind.compiled import switching
from supplymind.compiled.blocks import record
from supplymind.compiled.functions import entry
from supplymind.compiled.random import next_bits
from supplymind.harness.core import workload
from supplymind.harness.core.rng import SplitMix64
from supplymind.harness.errors import UsageError
from tests.supplymind.compiled.modes import in_both
from tests.supplymind.compiled.test_cache import python

TICK = 1000


@pytest.fixture(autouse=True)
def new_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("SUPPLYMIND_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("SUPPLYMIND_COMPILE", raising=False)
    limits = {"TICK": TICK, "MOST_TICKS": 3, "MOST_TICKS_EVER": 5, "MOST_LOOPS": 5 * TICK}
    for name, value in (limits | {"FORGIVEN": 0, "LOOPS_IN_A_CALL": 0, "_ticks": Counter()}).items():
        monkeypatch.setattr(switching, name, value)


def count(tally, loops):
    """Starts that many loops."""
    tally[0] += 1
    for _ in range(loops - 1):
        for _ in range(1):
            tally[1] += 1


def compiled_after_each(counting, calls, loops=TICK):
    tally, states = np.zeros(2, np.int64), []
    for _ in range(calls):
        counting(tally, loops)
        states.append(bool(counting.signatures))
    assert tally.tolist() == [calls, calls * (loops - 1)]
    return states


def test_short_work_is_never_compiled_and_long_work_is(capsys):
    counting = entry(count)
    assert compiled_after_each(counting, 4) == [False] * 4
    assert capsys.readouterr().err == ""
    assert compiled_after_each(counting, 1) == [True]
    assert "compiling" in capsys.readouterr().err


def test_code_on_disk_is_used_from_the_first_call(capsys):
    compiled_after_each(entry(count), 5)
    capsys.readouterr()
    assert compiled_after_each(entry(count), 1, loops=1) == [True]
    assert capsys.readouterr().err == ""


def test_short_runs_add_up_until_one_compiles():
    runs = []
    for _ in range(3):
        switching._ticks.clear()  # as in a new process
        runs.append(compiled_after_each(entry(count), 3)[-1])
    assert runs == [False, False, True]


def test_rules_that_mostly_wait_are_never_compiled(monkeypatch):
    monkeypatch.setattr(switching, "FORGIVEN", 1e12)
    assert not any(compiled_after_each(entry(count), 20, loops=TICK - 1))


def test_too_long_a_call_is_undone_and_made_in_machine_code():
    assert compiled_after_each(entry(count), 1, loops=6 * TICK) == [True]


def test_large_arguments_are_not_copied_for_python():
    counting = entry(count)
    counting(np.zeros(switching.MOST_BYTES, np.int64), 1)
    assert counting.signatures


def test_without_a_cache_folder_only_time_is_lost(monkeypatch, tmp_path):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("SUPPLYMIND_CACHE_DIR", str(tmp_path / "a file/cache"))
    assert compiled_after_each(entry(count), 5) == [False] * 4 + [True]


@pytest.mark.parametrize(("mode", "is_compiled"), [("always", True), ("never", False)])
def test_the_variable_overrules_the_choice(monkeypatch, mode, is_compiled):
    monkeypatch.setenv("SUPPLYMIND_COMPILE", mode)
    assert compiled_after_each(entry(count), 8) == [is_compiled] * 8


def test_an_unknown_mode_is_named(monkeypatch):
    monkeypatch.setenv("SUPPLYMIND_COMPILE", "yes")
    with pytest.raises(
        UsageError, match="SUPPLYMIND_COMPILE is 'yes', but must be one of auto, always, never"
    ):
        compiled_after_each(entry(count), 1)


def test_threads_that_share_an_array_lose_nothing_in_the_switch():
    counting, tallies = entry(count), np.zeros((4, 2), np.int64)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda tally: [counting(tally, TICK) for _ in range(5)], tallies))
    assert counting.signatures
    assert tallies.tolist() == [[5, 5 * (TICK - 1)]] * 4


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_child_goes_on_after_a_fork_in_the_middle_of_another_threads_call(monkeypatch):
    monkeypatch.setenv("SUPPLYMIND_COMPILE", "never")
    counting, tally = entry(count), np.zeros(2, np.int64)
    with ThreadPoolExecutor(1) as other:
        other.submit(counting, tally, 200_000)
        while tally[1] == 0:
            pass
        if (child := os.fork()) == 0:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            counting(tally, 1)
            os._exit(int(tally.tolist() != [2, 199_999]))
    assert os.waitpid(child, 0)[1] == 0


def interrupt():
    raise KeyboardInterrupt


def interrupted(tally):
    tally[0] += 1
    interrupt()


def test_ctrl_c_leaves_no_call_half_made():
    tally = np.zeros(1, np.int64)
    with pytest.raises(KeyboardInterrupt):
        entry(interrupted)(tally)
    assert tally[0] == 0


def logarithm(out, number):
    out[0] += 1
    out[1] = math.log(number)


def test_what_only_python_refuses_is_left_to_machine_code():
    out = np.zeros(2)
    entry(logarithm)(out, 0.0)
    assert out.tolist() == [1, -math.inf]


def divide(out, zero):
    out[0], out[1], out[2], out[3] = 1.5 / zero, 1 / -zero, -2 / int(zero), 6 / (4 / (zero + 2))
    out[4] /= zero


def test_a_division_by_zero_stays_in_python():
    out = np.zeros(5)
    in_both(entry(divide), out, 0.0)
    np.testing.assert_equal(out, [math.inf, -math.inf, -math.inf, 3, math.nan])


def narrow(rows, out):
    row = rows[0]
    out[0], out[1] = row["code"] * 100, row["flag"] + row["flag"]
    out[2], out[3] = row["single"] * 0.1, np.float32(0.1)
    out[4] = row["luck"] - 2
    row["code"] += 100


def test_narrow_fields_are_widened_when_read_and_wrap_around_when_written():
    fields = record(code=np.int8, flag=np.bool_, single=np.float32, luck=np.uint16)
    rows, out = np.array([(100, True, 3, 1)], fields), np.zeros(5)
    in_both(entry(narrow), rows, out)
    assert out.tolist() == [10_000, 2, 3 * 0.1, 13421773 / 2**27, -1]
    assert rows["code"][0] == 200 - 256


def rounded(numbers, out):
    for index in range(len(numbers)):
        x, row = numbers[index], out[index]
        row[0], row[1], row[2], row[3] = x**2, x**7, x**-3, x ** (index % 5)
        row[4], row[5], row[6], row[7] = x**0.5, x**0.25, 100.0**x, x**2.0
        row[8], row[9], row[10], row[11] = math.exp(x), math.log(x), math.erfc(x), math.hypot(x, 1 / x)
        row[12], row[13], row[14], row[15] = np.rint(-x), round(x), 2.0**x, 10.0**x


def test_powers_and_functions_round_alike():
    numbers = np.random.default_rng(0).uniform(0.01, 5, 20_000)
    in_both(entry(rounded), numbers, np.zeros((len(numbers), 16)))


def draw(streams, out):
    for index in range(len(out)):
        out[index] = next_bits(streams[0])


def test_the_random_stream_wraps_around_alike():
    out, expected = np.zeros(50, np.uint64), SplitMix64(2**64 - 3)
    in_both(entry(draw), np.array([(2**64 - 3,)], record(bits=np.uint64)), out)
    assert out.tolist() == [expected.bits() for _ in out]


def test_a_first_episode_on_a_new_machine_compiles_nothing(tmp_path, monkeypatch):
    code = (
        "import supplymind; print(supplymind.Episode('open_bargaining').play(lambda view: {}).grade().score)"
    )
    out, err = python(tmp_path, code)
    monkeypatch.setenv("SUPPLYMIND_COMPILE", "never")
    assert float(out) == supplymind.Episode("open_bargaining").play("noop").grade().score
    assert err == ""
    assert not list((tmp_path / "cache").glob("*.nbc"))


@pytest.mark.parametrize(
    ("repeats", "states"), [(1, [False, False]), (8, [False, True]), (math.inf, [True, True])]
)
def test_work_that_will_be_repeated_compiles_sooner(repeats, states):
    with workload.repeated(repeats):
        assert compiled_after_each(entry(count), 2, loops=TICK // 2) == states


def timed_policy(observation):
    return {}


@pytest.mark.parametrize(
    ("options", "repeats"),
    [({"episodes": 3, "workers": 1}, {3}), ({"episodes": 1, "timeout": 600}, {math.inf, 1})],
    ids=["many episodes", "a timeout"],
)
def test_an_evaluation_says_how_much_work_is_coming(monkeypatch, options, repeats):
    told = set()
    monkeypatch.setattr(workload, "repeated", lambda times: nullcontext(told.add(times)))
    monkeypatch.setattr(timed_policy, "waits_on_network", "timeout" in options, raising=False)  # no worker
    monkeypatch.setenv("SUPPLYMIND_COMPILE", "never")
    supplymind.evaluate(timed_policy, "cooperative_restock", progress=False, **options)
    assert told == repeats
