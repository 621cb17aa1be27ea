from functools import partial
from pathlib import Path

import pytest

from supplymind.harness.core import policies
from supplymind.harness.errors import UsageError


def test_every_way_of_naming_a_policy(toy):
    find = partial(policies.find_policy, environment=toy.ENVIRONMENT)
    assert find("reference") is toy.Reference
    assert find("bold") is find("toy_market:bold") is find(toy.bold) is toy.bold
    Path("helper_of_mine.py").write_text("UNITS = 3")
    Path("mine.py").write_text("from helper_of_mine import UNITS\ndef act(_): return UNITS")
    assert find("mine.py:act")(None) == 3
    Path("mine.py").write_text("def act(_): return 4")
    assert find("mine.py:act")(None) == 4


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("reactiv", "Did you mean 'reactive'"),
        ("mine.act", "Name your own as file.py:name"),
        ("mine.py", "name the function or class too"),
        ("mine.py:akt", "Did you mean 'act'"),
        ("mine.py:LIMIT", "must be callable"),
        ("missing.py:act", "no such policy file"),
        ("broken.py:act", "cannot load broken.py: SyntaxError"),
        ("no_such_module:act", "cannot import no_such_module"),
        ("a/b:act", "neither a module's name nor a .py file"),
        (None, "must be callable"),
    ],
)
def test_a_policy_that_cannot_be_used_says_why(toy, policy, message):
    Path("mine.py").write_text("LIMIT = 3\ndef act(_): pass")
    Path("broken.py").write_text("def act(")
    with pytest.raises(UsageError, match=message):
        policies.find_policy(policy, toy.ENVIRONMENT)


def test_a_class_starts_afresh_with_its_options_and_only_a_privileged_one_gets_the_game(toy):
    class Fixed:
        def __init__(self, *given, units=0):
            self.given, self.units = given, units

    policy = partial(Fixed, units=2)
    first, second = (policies.start_policy(policy, "game") for _ in range(2))
    assert first is not second and (first.given, first.units) == ((), 2)
    assert policies.policy_label(policy) == "Fixed" and not policies.is_privileged(policy)
    assert policies.start_policy(partial(toy.Reference), "game").game == "game"
