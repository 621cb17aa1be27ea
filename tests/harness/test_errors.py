from typing import Literal

import pytest
from pydantic import Field

from supplymind import ScenarioError
from supplymind.harness.core.models import Settings


class Shop(Settings):
    sizes: tuple[int, ...] = Field((1,), min_length=1)
    prices: dict[Literal["milk"], int] = Field(default_factory=dict)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"sizes": [None]}, "sizes[0]: has no value. Give one, or leave the field out"),
        ({"sizes": []}, "sizes: Tuple should have at least 1 item after validation, not 0"),
        ({"sizes": 3}, "sizes: Input should be a list (got 3)"),
        ({"prices": ["milk"]}, "prices: Input should be a mapping of names"),
        ({"prices": {"mlik": 1}}, "prices.mlik: Input should be 'milk' (got 'mlik')"),
    ],
)
def test_one_wrong_value_is_one_fault_in_a_files_words(data, message):
    with pytest.raises(ScenarioError) as refused:
        Shop.parse(data)
    assert str(refused.value) == message
