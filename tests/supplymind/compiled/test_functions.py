"""What machine code does, and what it refuses."""

import os
import pickle

import numpy as np
import pytest

import supplymind
from supplymind.compiled.blocks import copy_run, record
from supplymind.compiled.functions import entry, rule
from tests.supplymind.tables import plain


@pytest.fixture(autouse=True)
def machine_code(monkeypatch):
    monkeypatch.setenv("SUPPLYMIND_COMPILE", "always")


@rule
def read_after_overwriting(rows, i, j, k):
    rows[i]["a"] = 1
    rows[j] = rows[k]
    return rows[i]["a"]


@entry
def compiled(rows, i, j, k):
    return read_after_overwriting(rows, i, j, k)


@pytest.mark.parametrize("number", [np.float32, np.float64, np.int32])
def test_a_field_is_read_anew_after_its_record_was_overwritten(number):
    """Telling LLVM that accesses of different types never overlap would give 1 here."""
    rows = np.array([(0, 0), (7, 0)], record(a=number, b=number))
    assert compiled(rows.copy(), 0, 0, 1) == read_after_overwriting(rows, 0, 0, 1) == 7


@entry
def copy_two(source, target):
    copy_run(source[1:3], target[2:4])


@pytest.mark.parametrize("number", [np.float32, np.int64])
def test_a_copied_run_leaves_its_neighbours(number):
    target = np.full(5, 9, number)
    copy_two(np.arange(4, dtype=number), target)
    assert target.tolist() == [9, 9, 1, 2, 9]


@entry
def allocating(size):
    return len([size] * size)


def test_code_that_allocates_does_not_compile():
    with pytest.raises(Exception, match="NRT required but not enabled"):
        allocating(3)


def test_an_entry_is_pickled_by_name():
    from supplymind.game.engine import play

    assert pickle.loads(pickle.dumps(play)) is play
    assert len(pickle.dumps(play)) < 100


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="bounds checking was switched off")
def test_these_tests_run_with_bounds_checking():
    episode = supplymind.Episode(plain())
    episode.game.world.clock["loans"] = len(episode.game.world.loans) + 1
    with pytest.raises(IndexError):
        episode.game.advance()


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="bounds checking was switched off")
def test_a_negative_index_is_out_of_bounds():
    """Compiled code does not count from the end, so the tests must notice a rule that tries to."""
    episode = supplymind.Episode(plain())
    episode.game.world.clock["loans"] = 1
    episode.game.world.loans[0] = 1, -1, -1, 1, 5  # drivers, source, target, arrives, returns
    with pytest.raises(IndexError):
        episode.game.advance()
