"""The names along the engine's axes."""

from collections.abc import Iterable

from supplymind.game.scenario import DEPOT, DRIVERS, ORCHESTRATOR


class Names:
    def __init__(self, warehouses: Iterable[str], skus: Iterable[str]) -> None:
        self.warehouses = list(warehouses)
        self.holders = [*self.warehouses, DEPOT]
        self.agents = [ORCHESTRATOR, DEPOT, *self.warehouses]
        self.seats = [*self.holders, ORCHESTRATOR]  # as the engine numbers them
        self.skus = list(skus)
        self.goods = [*self.skus, DRIVERS]
        self.site_index = {name: index for index, name in enumerate(self.warehouses)}
        self.sku_index = {name: index for index, name in enumerate(self.skus)}
