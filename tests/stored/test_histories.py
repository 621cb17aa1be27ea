"""Scenario files that name a history, which must play as they did in their release. Never write them anew."""

from pathlib import Path

import pytest

from supplymind import load_task

STORED = Path(__file__).parent


def test_windows_1252_with_one_accent_opens():
    scenario = load_task(STORED / "format_1/history.yaml").scenario
    assert scenario.recorded_demand["Lille"]["sucre"].units == (4, 7)


@pytest.mark.parametrize(
    ("file", "fingerprint"),
    [
        ("format_2/long_history.yaml", "dbdb699d11aeea3c"),
        ("format_2/windows.yaml", "d2f1542e5e420520"),
        ("format_3/history.yaml", "a57016002753b567"),
    ],
)
def test_each_version_keeps_its_defaults(file, fingerprint):
    assert load_task(STORED / file).scenario.fingerprint() == fingerprint
