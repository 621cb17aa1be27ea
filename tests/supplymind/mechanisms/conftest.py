import pytest

import supplymind


@pytest.fixture
def doing():
    """From functions of the market, by hooks such as `after_respond`, to a scenario's `mechanisms`."""

    def build(action_model=None, observe=None, **hooks):
        class Probe(supplymind.Mechanism):
            def before(self, phase, market):
                hooks.get(f"before_{phase}", id)(market)

            def after(self, phase, market):
                hooks.get(f"after_{phase}", id)(market)

            def observe(self, seat, market):
                return observe and observe(seat, market)

        Probe.action_model = action_model
        supplymind.register("probe", Probe)
        return {"probe": {}}

    return build
