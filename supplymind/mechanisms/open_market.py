from supplymind import Market, Mechanism


class OpenMarket(Mechanism):
    """Posted offers and requests clear directly between sites, the nearest and then the cheapest first.

    The buyer pays the ask and the carriage, unless that is more than a unit can bring it. This takes none of
    the orchestrator's budget, deals or capacity. If `first`, it happens before the orchestrator proposes;
    otherwise, after its deals.
    """

    first: bool = True

    def after(self, phase: str, market: Market) -> None:
        if phase != ("publish" if self.first else "respond"):
            return
        rules, offers, requests = market.rules, market.offers, market.requests
        worth = {
            name: sku.value + sku.stockout_penalty - rules.delivery_cost for name, sku in rules.skus.items()
        }
        if rules.loans_on:
            worth["drivers"] = rules.driver_load * min(worth.values())

        pairs = []
        for offer in offers:
            for request in requests:
                if offer.sku != request.sku or offer.warehouse_id == request.warehouse_id:
                    continue
                route = rules.routes[offer.warehouse_id][request.warehouse_id]
                price = offer.ask + (route.driver_cost if offer.sku == "drivers" else route.unit_cost)
                if price < worth.get(offer.sku, 0) and market.round + route.rounds < market.total_rounds:
                    pairs.append(((route.rounds, price, -request.units), offer, request))

        left = {signal.signal_id: signal.units for signal in [*offers, *requests]}
        for _, offer, request in sorted(pairs, key=lambda pair: pair[0]):
            if not (units := min(left[offer.signal_id], left[request.signal_id])):
                continue
            left[offer.signal_id] -= units
            left[request.signal_id] -= units
            seller, buyer, sku, total = offer.warehouse_id, request.warehouse_id, offer.sku, offer.ask * units
            market.move_stock(seller, buyer, sku, units)
            market.pay(buyer, seller, total)
            words = f"{buyer} got {units} {sku} from {seller} for {total:.2f}"
            market.log(words, seller=seller, buyer=buyer, sku=sku, units=units, price=total)
