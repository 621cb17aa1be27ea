"""A plan's round in a world with talks. Each giver is worn down as far as it bears, and then paid."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.reference.plans import FAIR, LEAST, Search, is_touchy, propose_unpaid
from supplymind.game.rules.behaviours import refuses
from supplymind.game.rules.codes import NOBODY, Kind
from supplymind.game.rules.facts import book_price, cents_above, fair_price, givable, is_drivers, is_lowball
from supplymind.game.rules.proposals import brings_goods, propose, propose_coalition, stands
from supplymind.game.rules.scripts import most_it_gives, price_level, reservation_price, wants_to_join
from supplymind.game.rules.state import Row, board_of
from supplymind.game.talks import promises, proposing
from supplymind.game.talks.haggling import markup
from supplymind.game.talks.messages import coming_demand
from supplymind.game.talks.state import TalkWorld, Verdict, talk_board_of

CASH, HELP, PAYMENT = range(3)  # a deal's `terms`
SPLITS = (0.65, 0.45, 0.85)  # by a coalition's `pay`; from the fourth on they repeat, with all stock pooled
GOOD_NAME_ROUNDS = 2
MONEY_WORTH = 2.5  # in welfare, when it weighs a concession against the cost of a turn
DEBT_WORTH = 1.5  # in welfare, of owing 1


@large_rule
def propose_turn(world: TalkWorld, search: Search, plan: int) -> None:
    """The entries come in the order of a typed proposal's, so that playing it gives what was searched."""
    board, now = talk_board_of(world), world.clock["round"]
    actions, opens = search.actions[plan, now, : search.counts[plan, now]], board.talks["turn"] == 0
    proposing.start_turn(board)
    repays = opens and (now < _last_trusted_round(world) or world.talk_rules["promise_penalty"] > 0)
    held_back = _due_now(world) * repays
    for kind in (
        Kind.REPLENISHMENT,
        Kind.PROCUREMENT,
        Kind.TRANSFER,
        Kind.LOAN,
        Kind.DEFERRAL,
        Kind.COALITION,
    ):
        for action in actions:
            first = board.clock["entries"]
            if action["kind"] != kind:
                continue
            if kind == Kind.TRANSFER or kind == Kind.LOAN:
                _bargain(world, action, held_back)
            elif opens and kind == Kind.COALITION:
                _invite(world, search, action)
            elif opens:
                propose_unpaid(world, action)
                proposing.clear_deal_terms(board, first)
        if kind == Kind.TRANSFER:
            _deliver_help(world, search, held_back)
    if repays:
        proposing.repay_what_is_due(board)


@rule
def _last_trusted_round(world: TalkWorld) -> int:
    return world.rules["rounds"] - 1 - int(world.customs["ending_rounds"])


@rule
def burden_of_debts(world: TalkWorld) -> float:
    """In welfare. Without it, whatever falls due after a window would seem free."""
    owed = 0.0
    for debt in world.debts[: world.talks["debts"]]:
        if debt["verdict"] == Verdict.OPEN:
            owed += proposing.face_value(debt) - debt["repaid"] - debt["delivered"]
    return owed * min(DEBT_WORTH, world.talk_rules["promise_penalty"])


@rule
def _due_now(world: TalkWorld) -> float:
    due = 0.0
    for debt in world.debts[: world.talks["debts"]]:
        due += proposing.money_owed(talk_board_of(world), debt, 0) * (debt["due"] <= world.clock["round"])
    return due


@rule
def _deliver_help(world: TalkWorld, search: Search, held_back: float) -> None:
    """What the plan leaves owing when it is due, for as long as a broken word costs something."""
    now, action = world.clock["round"], search.errand
    minds = now + GOOD_NAME_ROUNDS <= _last_trusted_round(world) or world.talk_rules["promise_penalty"] > 0
    for site in range(world.rules["warehouses"] * minds):
        owed = 0.0
        for debt in world.debts[: world.talks["debts"]]:
            if debt["creditor"] == site and debt["verdict"] == Verdict.OPEN:
                owed += (debt["help"] - debt["delivered"]) * (debt["due"] <= now + 1)
        for entry in world.entries[: world.clock["entries"] * (owed > 0)]:
            if entry["target"] == site and brings_goods(entry) and stands(entry):
                owed -= book_price(world, entry["good"]) * entry["units"]
        if owed > 0.005 and world.unreserved["deals"] > 0 and _choose_errand(world, action, site, owed):
            _bargain(world, action, held_back)


@rule
def _choose_errand(world: TalkWorld, action: Row, site: int, owed: float) -> bool:
    """The goods that a giver will not miss and the creditor is likeliest to use, at the lowest price."""
    best = -math.inf
    for sku in range(world.rules["skus"]):
        book, wanted = world.skus[sku]["book_price"], -_surplus(world, site, sku)
        for giver in range(world.rules["warehouses"]):
            left = world.signals[giver, sku]["units_left"]
            taken = world.shelves[giver, sku]["units"] - left
            units = min(math.ceil(owed / book), left, most_it_gives(world, giver, sku) - taken)
            if giver == site or units < 1 or refuses(world, giver, site):
                continue
            missed = max(0, units - max(0, _surplus(world, giver, sku) - taken))
            score = 2 * min(owed, book * units) + 2 * book * (min(units, max(0, wanted)) - 2 * missed)
            score -= units * (world.routes[giver, site]["unit_cost"] + book * price_level(world, giver))
            if score > best:
                best, action["source"], action["good"], action["units"] = score, giver, sku, units
    action["kind"], action["target"], action["pay"], action["terms"] = Kind.TRANSFER, site, LEAST, HELP
    return best > -owed


@rule
def _surplus(world: TalkWorld, site: int, sku: int) -> int:
    shelf = world.shelves[site, sku]
    coming = shelf["units"] + shelf["inbound"] + shelf["supply_soon"]
    return coming - world.needs[site, sku]["waiting"] - coming_demand(world, site, sku)


@rule
def _invite(world: TalkWorld, search: Search, action: Row) -> None:
    board, note = talk_board_of(world), world.clock["entries"]
    for site in range(world.rules["warehouses"]):
        willing = world.sites[site]["coalition"] == NOBODY and wants_to_join(world, site)
        search.invited[site] = action["terms"] >> site & 1 and (willing or world.talk_rules["pools_on"])
    if propose_coalition(board, search.invited, min(action["units"], world.rules["longest_coalition"])):
        proposing.clear_deal_terms(board, note)
        split, takes_all = SPLITS[action["pay"] % len(SPLITS)], action["pay"] >= len(SPLITS)
        proposing.set_terms(board.deal_terms[note], split, takes_all, False)


@rule
def _bargain(world: TalkWorld, action: Row, held_back: float) -> None:
    board, giver, receiver, good = board_of(world), action["source"], action["target"], action["good"]
    asked = False
    for index in range(world.clock["entries"]):
        entry = world.entries[index]
        if entry["source"] == giver and entry["kind"] == action["kind"] and stands(entry):
            if entry["target"] == receiver and entry["good"] == good:
                return
            asked |= index >= world.clock["agreed"]
    left = world.signals[giver, good]["units_left"]
    promised = givable(board, giver, good) - left
    units = min(action["units"], left, most_it_gives(world, giver, good) - promised)
    if not is_drivers(board, good):
        units = min(units, world.unreserved["capacity"])
    if units < 1 or refuses(world, giver, receiver):
        return
    one = markup(world, giver, receiver) * reservation_price(world, giver, receiver, good, 1, promised)
    if _would_concede(world, giver, receiver, one * units) and not is_lowball(
        board, giver, good, 1, 0.99 * one
    ):
        first = world.clock["entries"]
        if asked or (
            0.99 * one <= world.unreserved["budget"] - held_back
            and propose(board, action["kind"], giver, receiver, good, 1, 0.99 * one)
        ):
            proposing.clear_deal_terms(talk_board_of(world), first)
            world.talks["keep_talking"] = True
            return
    _pay(world, action, units, promised, max(0.0, world.unreserved["budget"] - held_back))


@rule
def _would_concede(world: TalkWorld, giver: int, receiver: int, price: float) -> bool:
    """By enough to pay for a turn, unless that is paid for already."""
    negotiation = world.negotiations[giver]
    if (
        not proposing.has_another_turn(talk_board_of(world))
        or negotiation["refusals"] + 1 > world.manners[giver]["patience"]
    ):
        return False
    before = markup(world, giver, receiver)
    negotiation["concessions"] += 1
    saved = price * (1 - markup(world, giver, receiver) / before)
    negotiation["concessions"] -= 1
    return MONEY_WORTH * saved > world.talk_rules["turn_cost"] * (not world.talks["keep_talking"])


@rule
def _pay(world: TalkWorld, action: Row, units: int, promised: int, budget: float) -> None:
    """For as many of the units as cash and credit reach."""
    board, giver, good, row = talk_board_of(world), action["source"], action["good"], world.clock["entries"]
    due = max(world.clock["round"] + 1, min(proposing.latest_due(board), _last_trusted_round(world)))
    face = worth = 0.0  # the most that it can promise, and what each unit of that is worth to the giver
    if action["terms"] != CASH and proposing.promises_left(board, row) > 0:
        face = _credit_left(world, giver)
        worth = promises.worth_of_word(world, giver, due)
        worth *= promises.worth_of_help(world, giver) if action["terms"] == HELP else 1.0
    while units > 0:
        price = reservation_price(world, giver, action["target"], good, units, promised)
        price *= markup(world, giver, action["target"])
        if action["pay"] != LEAST or is_touchy(world, giver):
            share = 1.0 if action["pay"] == FAIR else world.rules["lowball_share"]
            price = max(price, share * fair_price(board, giver, good, units) + 1e-6)
        wanted = price if action["terms"] == HELP else max(0.0, price - budget + 0.02)
        promise = int(100 * min(face, wanted / worth)) / 100 if worth > 0 else 0.0
        cash = cents_above(price - promise * worth + 1e-6)
        if cash <= budget:
            if propose(board, action["kind"], giver, action["target"], good, units, cash):
                proposing.clear_deal_terms(board, row)
                terms = board.deal_terms[row]
                terms["help"], terms["payment"] = (
                    promise * (action["terms"] == HELP),
                    promise * (action["terms"] == PAYMENT),
                )
                terms["due"] = due * (promise > 0)
            return
        units -= 1


@rule
def _credit_left(world: TalkWorld, site: int) -> float:
    left = promises.credit_left(world, site, world.clock["agreed"])
    for index in range(world.clock["agreed"], world.clock["entries"]):
        left -= proposing.face_value(world.deal_terms[index]) * (world.entries[index]["source"] == site)
    return max(0.0, left)
