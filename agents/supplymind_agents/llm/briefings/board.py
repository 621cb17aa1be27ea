"""SupplyMind's public board as compact text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from supplymind.game.scenario import DRIVERS
from supplymind.game.views.kinds import describe, terms_words
from supplymind.game.views.typed import Coalition, Debt, Depot, Entry, Insight, PublicView, Shelf, Site, Stock
from supplymind_agents.llm.briefings.inbox import fresh_messages, inbox, terse_inbox
from supplymind_agents.llm.briefings.words import as_json, lines, listed, name, number

COLUMNS = "sku stock supply waiting expiring expected served lost"
ROOM_IN_HISTORY = 600  # tokens, for the messages of an earlier step


def legend(view: PublicView) -> str:
    no_forecast = "" if view.rules.forecast_rounds else " There is no forecast, so supply and expected are 0."
    return (
        f"Each warehouse has a row a SKU: {COLUMNS}. supply is what its supplier owes over the next"
        f" {view.rules.forecast_rounds} rounds. waiting (units in open orders), expiring (those lost unless"
        " served in this round) and expected (new units over those next rounds) are its own report. served"
        " and lost are last round's. A row may go on with: spoiling (units that can be used for the last"
        f" time in this round), offer (units@ask for each) and request (units).{no_forecast}"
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
    return ", ".join([*facts, "supplier down"] if site.supplier_down else facts)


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
    events = (f"round {each.round}, {name(each.mechanism)}: {as_json(each.text)}" for each in view.events)
    coalitions = (_coalition(view, each) for each in view.coalitions)
    return lines(
        listed("Arriving", shipments),
        listed("Lent drivers", loans),
        listed("Coalitions", coalitions),
        *(f"{name(each)} shows you {as_json(extra)}" for each, extra in view.extras.items()),
        listed("Events", events, "\n"),
    )


def _coalition(view: PublicView, coalition: Coalition) -> str:
    text = f"{members(view, coalition.members)} until round {coalition.last_round}"
    return f"{text}, {terms_words(coalition.terms)}" if coalition.terms else text


def members(view: PublicView, sites: Sequence[str]) -> str:
    if view.talks and len(sites) > max(2, len(view.warehouses) - 3):
        return " but ".join(
            filter(None, ["all", ", ".join(name(s) for s in view.warehouses if s not in sites)])
        )
    return ", ".join(map(name, sites))


def entry(asked: Entry) -> str:
    """An invitation is told as its coalition, whose terms its motion may have told already."""
    if asked.kind == "invitation":
        coalition = describe(asked.model_copy(update={"kind": "coalition"}), name, as_json)
        return f"{coalition}; invited: {', '.join(map(name, asked.members))}"
    return describe(asked.model_copy(update={"terms": None}) if asked.founder else asked, name, as_json)


def turn_of(view: PublicView) -> int:
    return view.talks.turn if view.talks else 0


def negotiations(view: PublicView, agreed: Iterable[Entry] = (), terse: bool = False) -> str:
    """What stands in the talks. `agreed` are the entries of this round's earlier turns."""
    if (talks := view.talks) is None:
        return ""
    pooled = (
        f"{each.units} {name(each.sku)} {name(each.source)} to {name(each.target)}" for each in talks.poolings
    )
    motions = (
        f"by {name(each.founder)}, of {members(view, each.members)} for {each.rounds} rounds"
        f", {terms_words(each.terms)}"
        for each in talks.motions
    )
    word = (
        f"{name(site)} {number(each.kept, 1)}/{number(each.broken, 1)}"
        for site, each in talks.word.items()
        if each.kept or each.broken
    )
    undelivered = (each.explanation for each in talks.undelivered)
    return lines(
        listed("Pooled last round", pooled) if talks.turn == 0 else "",
        listed("Coalitions proposed, to be answered in the last turn", motions),
        listed("The orchestrator's word (kept/broken)", word, ", "),
        *_debts(talks.promises, agreed),
        listed("Out of patience", map(name, talks.walked_out), ", "),
        _insight(talks.insight) if talks.insight else "",
        listed("Messages of yours were not delivered", undelivered),
        terse_inbox(view) if terse else inbox(view, talks.messages),
    )


def _debts(debts: list[Debt], agreed: Iterable[Entry]) -> list[str]:
    unpaid = {debt.promise_id: debt.payment - debt.repaid for debt in debts}
    for entry in agreed:
        if (entry.kind, entry.status) == ("repayment", "accepted"):
            unpaid[entry.units] -= entry.compensation
    owed = (
        f"{debt.promise_id} {name(debt.creditor)} {number(unpaid[debt.promise_id])}"
        f" {number(debt.help - debt.delivered)} {debt.due}"
        for debt in debts
        if debt.status == "open"
    )
    settled = (f"{debt.promise_id} {debt.status}" for debt in debts if debt.status != "open")
    return [
        listed("Still owed (promise_id creditor payment help due)", owed, "\n"),
        listed("Promises settled", settled, ", "),
    ]


def _insight(known: Insight) -> str:
    tips = (f"{name(site)} {number(tip.price)} {number(tip.honesty)}" for site, tip in known.tips.items())
    return lines(
        listed("Your coming demand", (f"{name(sku)} {units}" for sku, units in known.demand.items()), ", "),
        f"Your supplier will be down in {known.outage_in} rounds." if known.outage_in else "",
        listed("What your drivers heard (warehouse price honesty)", tips),
        f"Your gain from your coalition so far: {number(known.pool_gain)}." if known.pool_gain else "",
    )


def recap(view: PublicView, *kept: str) -> str:
    """An earlier step as a conversation keeps it: the present one has the board."""
    return lines(clock(view), *kept, inbox(view, fresh_messages(view), ROOM_IN_HISTORY))
