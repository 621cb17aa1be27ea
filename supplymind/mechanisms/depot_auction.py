from pydantic import BaseModel, Field

from supplymind import Market, Mechanism

DEPOT = "central_depot"


class Bid(BaseModel, extra="forbid"):
    """`price` is the most that it would pay for a unit."""

    sku: str
    units: int = Field(ge=1, le=10**9)
    price: float = Field(ge=0, le=1e6)


class Bids(BaseModel, extra="forbid"):
    bids: list[Bid] = Field([], max_length=1000)


class DepotAuction(Mechanism):
    """Before the orchestrator proposes, the depot sells up to a truckload of each SKU, while it has trucks.

    Warehouses give sealed bids when they publish. The highest wins, and pays the second highest price, or
    `reserve` times the book price if that is more, and the carriage. For a warehouse that gives no action,
    a script bids on what it lacks.
    """

    reserve: float = Field(1.0, ge=0, le=1e3)
    action_model = Bids
    actors = ("warehouse",)

    def before(self, phase: str, market: Market) -> None:
        if phase != "propose":
            return
        rules, auctions = market.rules, []
        for sku, facts in rules.skus.items():
            least = self.reserve * facts.book_price
            # In a random order, which settles ties.
            sites = [market.sites[index] for index in market.rng.permutation(len(market.sites))]
            bids = [
                (bid, site) for site in sites if (bid := self._bid(site, sku, market)) and bid.price >= least
            ]
            bids.sort(key=lambda pair: -pair[0].price)
            if bids and market.stock(DEPOT, sku):
                auctions.append((*bids[0], bids[1][0].price if len(bids) > 1 else least))
        auctions.sort(key=lambda auction: -auction[0].price)
        for bid, site, price in auctions[: market.free_trucks]:
            units = min(bid.units, rules.truck_load, market.stock(DEPOT, bid.sku))
            market.move_stock(DEPOT, site, bid.sku, units)
            market.pay(site, DEPOT, price * units)
            words = f"{site} won {units} {bid.sku} from the depot at {price:.2f} each"
            market.log(words, buyer=site, sku=bid.sku, units=units, price=price * units)

    def _bid(self, site: str, sku: str, market: Market) -> Bid | None:
        """A site's highest. The script's is what a unit brings, less the further it is from running out."""
        if site in market.actions:
            own = (bid for bid in market.actions[site].bids if bid.sku == sku)
            return max(own, key=lambda bid: bid.price, default=None)
        rules, short = market.rules, market.shortfall(site, sku)
        route, facts = rules.routes[DEPOT][site], rules.skus[sku]
        if not short or market.round + route.rounds >= market.total_rounds:
            return None
        carriage = route.unit_cost + rules.truck_trip_cost / min(short, rules.truck_load)
        worth = (
            (facts.value + facts.stockout_penalty - rules.delivery_cost)
            * short
            / (short + market.stock(site, sku))
        )
        return Bid(sku=sku, units=short, price=min(1e6, worth - carriage)) if worth > carriage else None
