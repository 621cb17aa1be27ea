import os
import subprocess
import sys
import time

import pytest

from supplymind.harness.errors import UsageError
from supplymind.harness.workers import Processes, WorkerCrashError, parallel_map


def test_results_keep_their_order_and_prints_stay_off_standard_output(capfd):
    def slow_first(number):
        print("chatter")
        time.sleep(0.2 * (number == 0))
        return number * number, os.getpid()

    squares, pids = zip(*parallel_map(slow_first, range(6), workers=2, progress="squares"), strict=True)
    assert squares == (0, 1, 4, 9, 16, 25)
    assert len(set(pids)) == 2 and os.getpid() not in pids
    out, err = capfd.readouterr()
    assert out == "" and "chatter" in err and "squares [####################] 6/6" in err


def test_one_worker_is_this_process(capfd):
    assert parallel_map(lambda _: os.getpid(), [0], workers=1) == [os.getpid()]
    assert capfd.readouterr() == ("", "")


def test_an_exception_or_a_crash_costs_one_item_alone():
    class UnpicklableError(Exception):
        def __init__(self, first, second):
            super().__init__(first + second)

    def raise_unpicklable(_):
        raise UnpicklableError("a", "b")

    with Processes(1) as pool:
        with pytest.raises(ZeroDivisionError):
            pool.submit(lambda number: 1 / number, 0).result()
        with pytest.raises(WorkerCrashError, match="un-serialize"):
            pool.submit(raise_unpicklable, 0).result()
        with pytest.raises(WorkerCrashError, match="exited with code 3"):
            pool.submit(os._exit, 3).result()
        assert pool.submit(abs, -2).result() == 2


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from supplymind.harness.workers import parallel_map\n"
        "def double(number): return 2 * number\n"
        "print(parallel_map(double, [1, 2], workers=2))"
    )
    assert subprocess.check_output([sys.executable, script], text=True, timeout=120) == "[2, 4]\n"


@pytest.mark.parametrize("workers", [0, -1, 1.5, True, "2", 10**6])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(UsageError, match="workers must be a whole number from 1"):
        parallel_map(abs, [1], workers=workers)
