"""The numbers that the engine writes in place of words. Typed views show them as lower-case names."""

from enum import IntEnum

NOBODY = -1  # no site, no coalition, or an id that is not known


class Phase(IntEnum):
    PUBLISH = 0
    PROPOSE = 1
    RESPOND = 2
    OVER = 3
    # No seat acts in these, and the engine stops at them only for mechanisms.
    DRAFT = 4  # before PUBLISH
    CONSIDER = 5  # before RESPOND
    SERVE = 6  # after the round's last RESPOND
    CLOSE = 7


AT_PROPOSAL = 1 << Phase.PROPOSE  # the engine takes a set of phases as bits


class Kind(IntEnum):
    REPLENISHMENT = 0
    PROCUREMENT = 1
    OFFER_MATCH = 2
    TRANSFER = 3
    LOAN = 4
    DEFERRAL = 5
    COALITION = 6
    INVITATION = 7  # one follows its coalition for each invited site
    REPAYMENT = 8  # its units are the promise's id
    MESSAGE = 9  # only an illegal one is an entry


DEALS = (Kind.OFFER_MATCH, Kind.TRANSFER, Kind.LOAN)  # in the order in which their goods move


class Status(IntEnum):
    PENDING = 0
    ACCEPTED = 1
    REJECTED = 2
    ILLEGAL = 3


class Reason(IntEnum):
    NONE = 0
    # Why a legal entry was rejected
    PRICE_TOO_LOW = 1
    NEEDED_HERE = 2
    DECLINED = 3
    ALREADY_A_MEMBER = 4
    TOO_FEW_JOINED = 5
    RESERVE_GUARDED = 6
    NO_USE_FOR_IT = 7
    # Why an entry was illegal
    UNKNOWN_WAREHOUSE = 8
    UNKNOWN_SKU = 9
    UNKNOWN_SIGNAL = 10
    SAME_WAREHOUSE = 11
    COUNT_BELOW_ONE = 12
    NEGATIVE_PRICE = 13
    SWITCHED_OFF = 14
    NO_DEAL_LEFT = 15
    OVER_CAPACITY = 16
    OVER_BUDGET = 17
    OVER_STOCK = 18
    OVER_DRIVERS = 19
    OVER_SIGNAL = 20
    NO_TRUCK = 21
    OVER_TRUCK_LOAD = 22
    OVER_PROCUREMENT_CAP = 23
    REPEATED = 24
    TOO_FEW_INVITED = 25
    TOO_LONG = 26
    # With talks: a rejection, and then faults that come with their own explanation
    OUT_OF_PATIENCE = 27
    BAD_MESSAGE = 28
    BAD_PROMISE = 29
    BAD_TERMS = 30
    NOT_OWED = 31


class Membership(IntEnum):
    """What became of a site's membership in the last round."""

    UNCHANGED = 0
    JOINED = 1
    LEFT = 2
    DEFECTED = 3
    EXPIRED = 4
    DISSOLVED = 5


class Joins(IntEnum):
    NEVER = 0
    ALWAYS = 1
    WHEN_SAFE = 2
    WHEN_NEEDY = 3
    WHEN_GAINING = 4


class Leaves(IntEnum):
    NEVER = 0
    WHEN_NET_GIVER = 1
    WHEN_LOSING = 2


class Shock(IntEnum):
    SURGE = 0
    SLUMP = 1
    OUTAGE = 2
    DRIVER_SHORTAGE = 3


# What a lot remembers about the deal that brought it, as bits
FAIR, REQUESTED, ALLIED = 1, 2, 4

TERMS = (
    "fulfilled_value",
    "delivery_cost",
    "central_replenishment_cost",
    "transfer_cost",
    "stockout_penalty",
    "late_penalty",
    "holding_cost",
    "waste_penalty",
    "fairness_penalty",
    "invalid_action_penalty",
    "coalition_bonus",
)
