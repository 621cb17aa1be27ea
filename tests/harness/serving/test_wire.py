import json

from supplymind import Episode
from supplymind.harness.core.policies import find_policy, is_privileged


def as_json(content):
    """Unlike `==`, this tells 1 from 1.0 and from true."""

    def plain(value):
        return json.loads(value) if isinstance(value, bytes) else value.model_dump(mode="json")

    return json.dumps(content, default=plain)


def test_what_is_sent_is_the_typed_observation(wire):
    for task in wire.tiers:
        for policy in "random", "reactive":
            episode = Episode(task, 1, pool="train")
            for step in episode.rollout(policy):
                assert as_json(wire.observation(episode)) == as_json(step.observation)


def test_a_visitor_may_watch_no_privileged_policy_and_no_model(wire):
    names = set(wire.public_policies())
    assert names >= {"noop", "random", "reactive"}
    assert not names & {"reference", "informed", "llm"}
    assert not any(is_privileged(find_policy(name, wire.environment)) for name in names)


def test_a_summary_fits_a_spaces_card(wire):
    assert len(wire.summary) <= 60
