from pydantic import Field

from supplymind import Market, Mechanism


class TransferTax(Mechanism):
    """The `rate` of all that the orchestrator pays a site is taken, and shared out evenly among the sites."""

    rate: float = Field(0.2, ge=0, le=1)
    _collected: float = 0.0

    def after(self, phase: str, market: Market) -> None:
        if phase != "respond":
            return
        paid = [(deal.source, deal.compensation) for deal in market.deals]
        # Or a promise would get around the tax.
        repayments = (e for e in market.entries if e.kind == "repayment" and e.status == "accepted")
        paid += [(repayment.target, repayment.compensation) for repayment in repayments]
        sites = market.sites
        for payer, amount in paid:
            for site in sites:
                market.pay(str(payer), site, self.rate * amount / len(sites))
        if tax := self.rate * sum(amount for _, amount in paid):
            self._collected += tax
            market.log(f"a tax of {tax:.2f} was shared out among the sites", amount=tax)

    def observe(self, seat: str, market: Market) -> dict[str, float]:
        return {"collected": self._collected}
