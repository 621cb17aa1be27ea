"""The broker's action: a series of picks, each among all the entries that are still possible, or none."""

from supplymind.compiled.blocks import Block, Table, Use, record
from supplymind.compiled.functions import rule
from supplymind.game.rules.state import FLAG, INT, REAL, SMALL, Row
from supplymind_agents.learning.broker.desk import Desk

NONE, ASK, MATCH, TRUCK, BUY = range(5)  # kinds of pick

PICK = record(
    logit=REAL,
    log_price=REAL,  # of a unit, in book prices; NaN where a teacher's bid does not show it
    bid=REAL,
    kind=SMALL,
    site=SMALL,  # that receives
    link=SMALL,
    good=SMALL,
    lots=SMALL,
    units=SMALL,
    fair=FLAG,
)
PROGRESS = record(
    how=INT, temperature=REAL, log_prob=REAL, budget=REAL, capacity=INT, options=INT, best=REAL, draws=INT
)
MOVED = record(given=INT, matched=INT, wanted=INT, got=INT, coming=INT, later=INT)


class Picks(Block):
    picks = Table(PICK, "picks")  # the deals, then the trucks, and last the procurement
    deferred = Table(FLAG, "warehouses", "goods")
    invited = Table(FLAG, "holders")  # the last says whether anyone is
    guests = Table(FLAG, "warehouses")  # those of them for whom there is room


class Walk(Block):
    """Scratch for one proposal."""

    at = Table(PROGRESS)
    moved = Table(MOVED, "holders", "goods")
    trial = Table(PICK)
    options = Table(PICK, "options", use=Use.BUFFER)


@rule
def giver_of(desk: Desk, pick: Row) -> int:
    return desk.links[pick["site"], pick["link"]]["giver"]


@rule
def lot_size(desk: Desk, pick: Row) -> int:
    """A procurement is of half the cap, or of all of it."""
    return (desk.limits["procurement"] + 1) // 2 if pick["kind"] == BUY else desk.goods[pick["good"]]["lot"]


@rule
def fair_total(desk: Desk, pick: Row, units: int) -> float:
    dug = units - min(units, max(0, desk.cells[giver_of(desk, pick), pick["good"]]["spare"]))
    return desk.limits["fair_share"] * desk.goods[pick["good"]]["book_price"] * (units + dug)


@rule
def least_bid(desk: Desk, pick: Row, units: int) -> float:
    """That is no lowball."""
    return fair_total(desk, pick, units) * desk.limits["lowball_share"] + 1e-6


@rule
def most_units(desk: Desk, walk: Walk, pick: Row) -> int:
    kind, site, good, giver = pick["kind"], pick["site"], pick["good"], giver_of(desk, pick)
    if kind == BUY:
        return desk.limits["procurement"] * (good < len(desk.goods) - 1)
    most = desk.cells[giver, good]["givable"] - walk.moved[giver, good]["given"]
    if kind == TRUCK:
        return min(most, desk.limits["truck_load"])
    if good < len(desk.goods) - 1:
        most = min(most, walk.at["capacity"])
    if kind == MATCH:
        offer = desk.cells[giver, good]
        most = min(most, offer["offer"] - walk.moved[giver, good]["matched"])
        most = min(most, desk.cells[site, good]["request"] - walk.moved[site, good]["wanted"])
        if most > 0 and offer["ask"] * most > walk.at["budget"]:
            most = int(walk.at["budget"] / offer["ask"])
    return most


@rule
def reserve(desk: Desk, walk: Walk, pick: Row) -> None:
    """What a deal or a truck uses up, and brings."""
    route, good, units = desk.links[pick["site"], pick["link"]], pick["good"], pick["units"]
    giving, getting = walk.moved[route["giver"], good], walk.moved[pick["site"], good]
    walk.at["budget"] = max(0.0, walk.at["budget"] - pick["bid"])
    walk.at["capacity"] -= units * (pick["kind"] != TRUCK and good < len(desk.goods) - 1)
    giving["matched"] += units * (pick["kind"] == MATCH)
    getting["wanted"] += units * (pick["kind"] == MATCH)
    giving["given"] += units
    getting["got"] += units * (route["rounds"] == 0)
    getting["coming"] += units * (route["rounds"] == 1)
    getting["later"] += units * (route["rounds"] > 1)
