"""The typed observations of every seat. They are also the JSON on the wire."""

from operator import not_
from typing import Any, Literal

from pydantic import Field

from supplymind.game.views.typed_actions import Act, KindName, Promise, Terms, unless_used
from supplymind.harness.core.models import View

PhaseName = Literal["publish", "propose", "respond", "over"]


# What never changes in an episode


class SkuFacts(View):
    """Money is for one unit; `value` is the mean."""

    value: float
    book_price: float
    stockout_penalty: float
    late_penalty: float
    holding_cost: float
    waste_penalty: float
    procurement_cost: float
    shelf_life: int | None
    typical_units: float  # a site's stock in normal times
    # The least and most rounds from a drawn order's arrival to its due round, and from there to its expiry.
    due_within: tuple[int, int] | None = None
    grace: tuple[int, int] | None = None


class Route(View):
    """`rounds` is 0 between neighbours: goods arrive in time for this round's orders."""

    km: float
    rounds: int
    unit_cost: float
    driver_cost: float


class Supplier(View):
    per_round: float
    top_up_to: int


class MechanismFacts(View):
    description: str
    settings: dict[str, Any]
    actors: list[str]  # the roles that may give it an action
    action_schema: dict[str, Any] | None


class Rules(View):
    forecast_rounds: int
    deals_per_round: int
    transfer_capacity: int
    invitation_load: int
    longest_coalition: int
    budget_income: float
    truck_load: int
    truck_trip_cost: float
    depot_storage: int
    procurement_cap: int
    procurement_rounds: int
    driver_load: int
    driver_book_price: float
    loan_rounds: int
    delivery_cost: float
    fairness_weight: float
    drained_penalty: float
    drained_rounds: int
    invalid_action_penalty: float
    coalition_bonus: float
    coalition_discount: float
    fair_share: float
    lowball_share: float
    budget_on: bool
    procurement_on: bool
    loans_on: bool
    deferrals_on: bool
    coalitions_on: bool
    fleeting_prices: bool = False  # whether a track record keeps a price for one round only
    report_totals: bool = Field(True, exclude_if=bool)  # if not, a track record's `reported_waiting` stays 0
    skus: dict[str, SkuFacts]
    roads: list[tuple[str, str]]
    routes: dict[str, dict[str, Route]]  # from a warehouse or the depot, to a warehouse
    suppliers: dict[str, dict[str, Supplier]]  # by warehouse and SKU
    mechanisms: dict[str, MechanismFacts] = Field(default_factory=dict, exclude_if=not_)


# The public board


class Stock(View):
    units: int
    units_by_age: list[int]  # freshest first; empty for a SKU that keeps
    inbound: int


class Shelf(Stock):
    """One SKU at one warehouse. The three reported figures may be distorted; the others are true."""

    supply_soon: int  # standing deliveries over the forecast's rounds
    reported_waiting: int
    reported_expiring: int
    reported_expected: int
    served: int  # in the last round
    lost: int


class Site(View):
    stock: dict[str, Shelf]
    own_drivers: int
    free_drivers: int
    absent_drivers: int
    lent_drivers: int
    borrowed_drivers: int
    supplier_down: bool
    coalition_id: int | None


class Depot(View):
    stock: dict[str, Stock]
    free_trucks: int
    trucks_free_from: list[int]


class Request(View):
    signal_id: str
    warehouse_id: str
    sku: str  # or "drivers"
    units: int


class Offer(Request):
    ask: float  # a unit


class Shipment(View):
    source: str | None  # None for a procurement
    target: str
    sku: str
    units: int
    arrives: int


class Loan(View):
    source: str
    target: str
    drivers: int
    arrives: int
    returns: int


class Coalition(View):
    coalition_id: int
    members: list[str]
    last_round: int
    terms: Terms | None = unless_used()
    founder: str | None = unless_used()  # None for the orchestrator


class Entry(View):
    """One entry of a proposal, and what has come of it. A coalition is followed by its invitations."""

    proposal_id: int
    kind: KindName
    source: str | None  # who gives, or is invited
    target: str | None  # who receives, or defers
    sku: str | None  # "drivers" for a loan
    units: int  # for a coalition or an invitation, its rounds; for a repayment, the promise's id
    compensation: float
    status: Literal["pending", "accepted", "rejected", "illegal"]
    reason: str | None
    explanation: str | None
    counter_price: float | None  # a total
    members: list[str]  # those invited
    note: str
    turn: int | None = unless_used()
    promise: Promise | None = unless_used()
    terms: Terms | None = unless_used()
    founder: str | None = unless_used()  # of a coalition that a warehouse proposed


class MembershipChange(View):
    warehouse_id: str
    coalition_id: int
    change: Literal["joined", "left", "defected", "expired", "dissolved"]


class TrackRecord(View):
    """Totals so far. Prices are the latest, as multiples of the book price; 0 before the first."""

    served: int
    lost: int
    reported_waiting: int
    asked: int
    accepted: int
    invited: int
    joined: int
    accepted_price: float
    refused_price: float
    quoted_price: float


class Feedback(View):
    """About the last round. After a round's first turn, `answers` are those of its turns so far."""

    reward: float
    total_reward: float
    terms: dict[str, float]
    answers: list[Entry]
    membership_changes: list[MembershipChange]


# Turns, messages, promises and pools. Only a scenario that switches one on shows them.


class TalkRules(View):
    turns_on: bool
    messages_on: bool
    promises_on: bool
    pools_on: bool
    most_turns: int
    turn_cost: float  # for each turn of a round after its first
    longest_message: int  # in characters
    messages_per_phase: int  # for each seat
    notice_rounds: int  # how far ahead a claim of demand or a warning of an outage looks
    longest_promise: int
    most_promises: int  # open at once
    pool_load: int  # units that a member gives in a round at most, and gets
    pool_upkeep: float  # a round, for each member and each of its fellows
    promise_penalty: float = Field(0.0, exclude_if=not_)  # in welfare, for each 1 that is broken


class Said(View):
    """A message that was delivered. Its `text` is its sender's own words."""

    round: int
    turn: int
    phase: Literal["publish", "propose", "respond"]
    sender: str
    to: list[str]
    text: str
    act: Act | None
    kept: bool | None  # for a warehouse's promise of an offer, once its round has come


class Undelivered(View):
    to: list[str]
    text: str
    explanation: str


class Debt(View):
    """One of the orchestrator's promises. A settled one is shown for one more round."""

    promise_id: int
    creditor: str
    made: int
    due: int
    payment: float
    help: float
    repaid: float
    delivered: float
    for_a_deal: bool
    status: Literal["open", "kept", "broken"]


class Word(View):
    """What settled promises were worth, in money and book value."""

    kept: float
    broken: float


class Motion(View):
    """A coalition that a warehouse proposes. Those invited answer in the round's last turn."""

    founder: str
    members: list[str]
    rounds: int
    terms: Terms


class Pooling(View):
    coalition_id: int
    source: str
    target: str
    sku: str
    units: int
    price: float  # a total, from the receiver to the giver


class Tip(View):
    """What a warehouse last heard of another through its drivers."""

    price: float
    honesty: float


class Insight(View):
    """What only this warehouse knows."""

    manner: dict[str, float]
    credit: float  # the share of its face value at which it takes the orchestrator's word
    pool_gain: float  # since it joined its coalition
    demand: dict[str, int]  # that will be ordered in the next `notice_rounds`
    outage_in: int | None  # rounds, if within `notice_rounds`
    tips: dict[str, Tip]


class Unspent(View):
    """What the deals agreed in this round's earlier turns have left."""

    budget: float | None
    deals: int
    capacity: int
    trucks: int
    procurement: int


class Talks(View):
    rules: TalkRules = Field(repr=False)
    turn: int  # from 0
    last_rounds_turns: int
    messages: list[Said]  # to or from this seat, since the last round's last answers
    undelivered: list[Undelivered]  # a partner's illegal messages; the orchestrator's are in its feedback
    promises: list[Debt]  # a warehouse sees those made to it
    word: dict[str, Word]  # by creditor
    walked_out: list[str]  # these deal no more in this round
    motions: list[Motion]
    poolings: list[Pooling]  # of the last round
    unspent: Unspent | None  # the orchestrator's
    insight: Insight | None  # a warehouse's


# Each seat's observation


class Event(View):
    """What a mechanism has made public."""

    mechanism: str
    when: str  # such as "after respond"
    round: int
    text: str
    data: dict[str, Any]


class PublicView(View):
    task_id: str
    agent: str
    round: int  # from 0
    total_rounds: int
    phase: PhaseName
    rules: Rules = Field(repr=False)
    warehouses: dict[str, Site]
    offers: list[Offer]
    requests: list[Request]
    shipments: list[Shipment]
    loans: list[Loan]
    coalitions: list[Coalition]
    talks: Talks | None = unless_used()
    extras: dict[str, Any] = Field(
        default_factory=dict, exclude_if=not_
    )  # what each mechanism shows this seat
    events: list[Event] = Field(default_factory=list, exclude_if=not_)  # of the last round and this one


class Observation(PublicView):
    """The orchestrator's."""

    budget: float | None  # None where it is unlimited
    depot: Depot
    track_records: dict[str, TrackRecord]
    feedback: Feedback


class DepotObservation(PublicView):
    depot: Depot
    reserve_share: float  # of its starting stock; 0 if it ships freely
    proposals: list[Entry]  # waiting for its answer
    last_utility: float


class OpenOrder(View):
    order_id: int  # holds for this round
    sku: str
    units: int
    value: float  # a unit
    due: int
    expiry: int


class Need(View):
    waiting: int
    expiring: int
    forecast: int
    safety_stock: int


class WarehouseObservation(PublicView):
    personality: str
    traits: dict[str, float]
    trust: float
    goodwill: dict[str, float]
    orders: list[OpenOrder]
    needs: dict[str, Need]
    proposals: list[Entry]  # waiting for its answer
    last_utility: float
