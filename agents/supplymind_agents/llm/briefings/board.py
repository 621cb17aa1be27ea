"""SupplyMind's public board as compact text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from supplymind.game.scenario import DRIVERS
from supplymind.game.views.kinds import describe
from supplymind.game.views.typed import Coalition, Depot, Entry, PublicView, Shelf, Site, Stock
from supplymind.game.views.typed_actions import Terms
from supplymind_agents.llm.briefings.mechanisms import mechanism_news
from supplymind_agents.llm.briefings.words import as_json, lines, listed, name, number

COLUMNS = "sku stock supply waiting expiring expected served lost"


def legend(view: PublicView) -> str:
    return (
        f"Each warehouse has a row a SKU: {COLUMNS}. supply is what its supplier owes over the next"
        f" {view.rules.forecast_rounds} rounds. waiting (units in open orders), expiring (those lost unless"
        " served in this round) and expected (new units over those next rounds) are its own report. served"
        " and lost are last round's. A row may go on with: spoiling (units that can be used for the last"
        " time in this round), offer (units@ask for each) and request (units)."
    )


def clock(view: PublicView) -> str:
    talks, turn = view.talks, ""
    if talks and talks.rules.turns_on and view.phase != "publish":
        turn = f", turn {talks.turn + 1} of {talks.rules.most_turns}"
    return f"Round {view.round} of 0-{view.total_rounds - 1}{turn}."


def warehouses(view: PublicView, remarks: Mapping[str, str]) -> str:
    signals: dict[tuple[str, str], str] = defaultdict(str)
    for offer in view.offers:
        signals[offer.warehouse_id, offer.sku] += f" offer {offer.units}@{number(offer.ask, 4)}"
    for request in view.requests:
        signals[request.warehouse_id, request.sku] += f" request {request.units}"
    rows = [COLUMNS]
    for site_name, site in view.warehouses.items():
        rows.append(f"{name(site_name)}: {_site(site)}{remarks.get(site_name, '')}")
        rows += (_shelf(sku, shelf) + signals[site_name, sku] for sku, shelf in site.stock.items())
        rows.append(signals[site_name, DRIVERS] and DRIVERS + signals[site_name, DRIVERS])
    return lines(*rows)


def _site(site: Site) -> str:
    drivers = {"absent": site.absent_drivers, "lent": site.lent_drivers, "borrowed": site.borrowed_drivers}
    facts = [f"{site.free_drivers} drivers free", *(f"{n} {how}" for how, n in drivers.items() if n)]
    return ", ".join(facts + ["supplier down"] * site.supplier_down)


def _shelf(sku: str, shelf: Shelf) -> str:
    reported = f"{shelf.reported_waiting} {shelf.reported_expiring} {shelf.reported_expected}"
    figures = f"{shelf.units} {shelf.supply_soon} {reported} {shelf.served} {shelf.lost}"
    return f"{name(sku)} {figures}{_spoiling(shelf)}"


def _spoiling(stock: Stock) -> str:
    return f" spoiling {stock.units_by_age[-1]}" if any(stock.units_by_age[-1:]) else ""


def depot(view: PublicView, state: Depot) -> str:
    stock = ", ".join(f"{name(sku)} {held.units}{_spoiling(held)}" for sku, held in state.stock.items())
    away = sorted(back for back in state.trucks_free_from if back > view.round)
    trucks = f"{state.free_trucks}, next back in round {away[0]}" if away else state.free_trucks
    return f"Depot: {stock}. Free trucks: {trucks}."


def under_way(view: PublicView) -> str:
    shipments = (f"{s.units} {name(s.sku)} to {name(s.target)} in round {s.arrives}" for s in view.shipments)
    loans = (
        f"{loan.drivers} of {name(loan.source)} at {name(loan.target)} in rounds"
        f" {loan.arrives}-{loan.returns - 1}"
        for loan in view.loans
    )
    coalitions = (_coalition(view, each) for each in view.coalitions)
    return lines(
        listed("Arriving", shipments),
        listed("Lent drivers", loans),
        listed("Coalitions", coalitions),
        mechanism_news(view),
    )


def _coalition(view: PublicView, coalition: Coalition) -> str:
    text = f"{members(view, coalition.members)} until round {coalition.last_round}"
    return f"{text} {terms(coalition.terms)}" if coalition.terms else text


def members(view: PublicView, sites: Sequence[str]) -> str:
    if view.talks and len(sites) > max(2, len(view.warehouses) - 3):
        return " but ".join(
            filter(None, ["all", ", ".join(name(s) for s in view.warehouses if s not in sites)])
        )
    return ", ".join(map(name, sites))


def terms(pool: Terms) -> str:
    return f"(rule {pool.rule}, split {number(pool.split)}{', closed' * pool.closed})"


def entry(asked: Entry) -> str:
    """An invitation is told as its coalition, whose terms its motion may have told already."""
    if asked.kind == "invitation":
        coalition = describe(asked.model_copy(update={"kind": "coalition"}), name, as_json)
        return f"{coalition}; invited: {', '.join(map(name, asked.members))}"
    return describe(asked.model_copy(update={"terms": None}) if asked.founder else asked, name, as_json)
