import asyncio
from types import SimpleNamespace

import pytest

from supplymind.harness.serving.messages import RequestError
from supplymind.harness.serving.sessions import Limits, Sessions


@pytest.fixture
def clock():
    return SimpleNamespace(now=0)


@pytest.fixture
def sessions(clock):
    return Sessions("shared", Limits(most_sessions=2, idle_seconds=10), lambda: clock.now)


def test_a_full_server_refuses_and_keeps_those_it_has(sessions):
    first, second = sessions.open("a"), sessions.open("b")
    with pytest.raises(RequestError, match="full, at 2 sessions"):
        sessions.open("c")
    assert [sessions.find(name).episode for name in (first, second, None)] == ["a", "b", "shared"]
    asyncio.run(sessions.close(first))
    assert sessions.find(sessions.open("c")).episode == "c"


def test_only_an_idle_session_expires(sessions, clock):
    used, idle = sessions.open("a"), sessions.open("b")
    clock.now = 8
    sessions.find(used)
    clock.now = 11
    sessions.open("c")
    assert sessions.find(used).episode == "a"
    with pytest.raises(RequestError, match="no such session"):
        sessions.find(idle)
    clock.now = 1000
    assert sessions.find(None).episode == "shared"


def test_a_session_that_waits_for_its_grade_is_live(sessions, clock):
    name = sessions.open("a")
    asyncio.run(sessions.find(name).lock.acquire())
    clock.now = 1000
    assert sessions.find(name).episode == "a"
