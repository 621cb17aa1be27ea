import pytest

from supplymind import Episode

pytestmark = pytest.mark.integration


def play(client, actions=None):
    """The actions and the grade of seed 5. Without actions, the couriers stay put."""
    seen = client.post("/reset", json={"task_id": "hard_dispatch", "seed": 5, "pool_name": "fresh"}).json()
    stay = [{"zone_id": z["zone_id"], "courier_count": z["courier_count"]} for z in seen["zones"]]
    replies = [client.post("/step", json=each) for each in actions or [{"target_allocations": stay}] * 10]
    grade = client.get("/grade").json()
    assert [grade["secret"] in reply.text for reply in replies] == [False] * 9 + [True]
    return grade


def test_a_fresh_seed_played_twice_is_another_case(connect):
    client = connect("fleetmind")
    first = play(client)
    again = Episode("hard_dispatch", 5, pool="fresh", key=first.pop("secret"), trace=True)
    assert again.play("noop").grade().model_dump() == first
    best = [line["action"] for line in again.trace.fork(0, policy="reference").trace.rounds]
    later = [play(client, best) for _ in range(8)]
    assert len({grade["secret"] for grade in later}) == 8
    assert sum(grade["normalized"] for grade in later) / 8 < 0.7


def test_a_puzzle_has_no_fresh_pool(connect):
    client = connect("caravan")
    assert '"test","fresh"]' in client.get("/openapi.json").text
    assert client.post("/reset", json={"task_id": "task_easy", "pool_name": "fresh"}).status_code == 409
