import pytest

from fleetmind.scenario import Scenario


@pytest.fixture
def city():
    """Builds a listed city. Zones are {name: (x, y, couriers)}; a round is its orders, or a mapping."""

    def build(zones, rounds, cap=2, **costs):
        return Scenario.parse(
            {
                "environment": "fleetmind",
                "zones": [
                    {"zone_id": name, "position": [x, y], "couriers": n} for name, (x, y, n) in zones.items()
                ],
                "rounds": [entry if isinstance(entry, dict) else {"orders": entry} for entry in rounds],
                "max_repositions_per_round": cap,
                **costs,
            }
        )

    return build
