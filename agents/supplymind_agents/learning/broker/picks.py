"""The broker's action: a series of picks, each among all the entries that are still possible, or none."""

from supplymind.compiled.blocks import Block, Table, Use, record
from supplymind.compiled.functions import rule
from supplymind.game.rules.state import FLAG, INT, REAL, SMALL, Row
from supplymind_agents.learning.broker.features import MOVED, Features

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
    probe=FLAG,  # the least bid that is no lowball, made to be refused and so to bring the price down
)
PROGRESS = record(
    how=INT, temperature=REAL, log_prob=REAL, budget=REAL, capacity=INT, options=INT, best=REAL, draws=INT
)


class Picks(Block):
    picks = Table(PICK, "picks")  # the deals, then the trucks, and last the procurement
    deferred = Table(FLAG, "warehouses", "goods")
    invited = Table(FLAG, "holders")  # the last says whether anyone is
    guests = Table(FLAG, "warehouses")  # those of them for whom there is room
    talk = Table(record(goes_on=FLAG, split=REAL))  # a pool's split, less the usual one


class Walk(Block):
    """Scratch for one proposal."""

    at = Table(PROGRESS)
    moved = Table(MOVED, "holders", "goods")
    trial = Table(PICK)
    options = Table(PICK, "options", use=Use.BUFFER)


@rule
def giver_of(features: Features, pick: Row) -> int:
    return features.links[pick["site"], pick["link"]]["giver"]


@rule
def lot_size(features: Features, pick: Row) -> int:
    """A procurement is of half the cap, or of all of it."""
    return (
        (features.limits["procurement"] + 1) // 2
        if pick["kind"] == BUY
        else features.goods[pick["good"]]["lot"]
    )


@rule
def fair_total(features: Features, pick: Row, units: int) -> float:
    dug = units - min(units, max(0, features.cells[giver_of(features, pick), pick["good"]]["spare"]))
    return features.limits["fair_share"] * features.goods[pick["good"]]["book_price"] * (units + dug)


@rule
def least_bid(features: Features, pick: Row, units: int) -> float:
    """That is no lowball."""
    return fair_total(features, pick, units) * features.limits["lowball_share"] + 1e-6


@rule
def most_units(features: Features, walk: Walk, pick: Row) -> int:
    kind, site, good, giver = pick["kind"], pick["site"], pick["good"], giver_of(features, pick)
    if kind == BUY:
        return features.limits["procurement"] * (good < len(features.goods) - 1)
    most = features.cells[giver, good]["givable"] - walk.moved[giver, good]["given"]
    if kind == TRUCK:
        return min(most, features.limits["truck_load"])
    if good < len(features.goods) - 1:
        most = min(most, walk.at["capacity"])
    if kind == MATCH:
        offer = features.cells[giver, good]
        most = min(most, offer["offer"] - walk.moved[giver, good]["matched"])
        most = min(most, features.cells[site, good]["request"] - walk.moved[site, good]["wanted"])
        if most > 0 and offer["ask"] * most > walk.at["budget"]:
            most = int(walk.at["budget"] / offer["ask"])
    return most


@rule
def reserve(features: Features, walk: Walk, pick: Row) -> None:
    """What a deal or a truck uses up, and brings."""
    route, good, units = features.links[pick["site"], pick["link"]], pick["good"], pick["units"]
    walk.at["budget"] = max(0.0, walk.at["budget"] - pick["bid"])
    walk.at["capacity"] -= units * (pick["kind"] != TRUCK and good < len(features.goods) - 1)
    count_moved(walk.moved, route["giver"], pick["site"], good, units, route["rounds"], pick["kind"] == MATCH)


@rule
def count_moved(moved: Row, giver: int, site: int, good: int, units: int, rounds: int, matched: bool) -> None:
    giving, getting = moved[giver, good], moved[site, good]
    giving["matched"] += units * matched
    getting["wanted"] += units * matched
    giving["given"] += units
    getting["got"] += units * (rounds == 0)
    getting["coming"] += units * (rounds == 1)
    getting["later"] += units * (rounds > 1)
