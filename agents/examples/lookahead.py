"""A search of your own: supplymind run --policy agents/examples/lookahead.py:Lookahead"""

from typing import Any

from supplymind import Episode, Observation, Simulator, reactive


class Lookahead:
    """Tries a few bids in the same three sampled worlds, and makes the one that does best."""

    simulator: Simulator | None = None

    def __call__(self, obs: Observation) -> dict[str, Any]:
        simulator = self.simulator = self.simulator or Simulator(obs.task_id, particles=50)
        simulator.see(obs)
        usual = reactive(obs)
        moves = [usual, *(usual | {"offer_matches": [], "inventory_transfers": [bid]} for bid in bids(obs))]
        return max(moves, key=lambda move: sum(worth(move, simulator.sample(seed)) for seed in range(3)))


def bids(obs: Observation) -> list[dict[str, Any]]:
    """For each of the two largest requests of stock: to the two sites that hold most of it."""
    found = []
    for need in sorted((r for r in obs.requests if r.sku in obs.rules.skus), key=lambda r: -r.units)[:2]:
        holders = sorted((site.stock[need.sku].units, name) for name, site in obs.warehouses.items())
        for held, giver in holders[-2:]:
            units = min(need.units, held // 2)
            deal = {"from_warehouse": giver, "to_warehouse": need.warehouse_id, "sku": need.sku}
            found.append(deal | {"units": units, "compensation": units * obs.rules.skus[need.sku].book_price})
    return found


def worth(move: dict[str, Any], world: Episode) -> float:
    """The welfare after the move and three idle rounds, and the money that is left."""
    for action in (move, {}, {}, {}):
        world.step(action)
    return world.total_reward + (world.observation.budget or 0)
