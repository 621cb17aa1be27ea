from pathlib import Path

import pytest

from supplymind import Episode

EXAMPLES = Path(__file__).parents[2] / "agents/examples"


@pytest.mark.parametrize("example", ["first_orchestrator.py:orchestrate", "haggler.py:Haggler"])
def test_an_example_is_legal_and_does_good(example):
    for seed in range(3):
        episode = Episode("scarcity_negotiation", seed).play(f"{EXAMPLES}/{example}")
        assert episode.game.metrics()["illegal_entries"] == 0
        assert episode.result > Episode("scarcity_negotiation", seed).play("noop").result
