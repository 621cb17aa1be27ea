"""The typed observations and actions of every seat. They are also the JSON on the wire."""

from operator import not_
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from supplymind.game.views.typed_talks import (
    LONGEST_LIST,
    Id,
    Message,
    Promise,
    Repayment,
    Talks,
    Terms,
    needs,
    unless_used,
)
from supplymind.harness.core.models import Action, Real, View, Whole

LONGEST_NOTE = 500

Count = Annotated[Whole, Field(ge=0, le=10**9)]
Price = Annotated[Real, Field(ge=0, le=1e9)]
Strict = Annotated[bool, Field(strict=True)]
PhaseName = Literal["publish", "propose", "respond", "over"]
KindName = Literal[
    "replenishment",
    "procurement",
    "offer_match",
    "transfer",
    "loan",
    "deferral",
    "coalition",
    "invitation",
    "repayment",
    "message",
]


# The orchestrator's action


class Replenishment(Action):
    """Send depot stock to a warehouse. It takes a truck."""

    to_warehouse: Id
    sku: Id
    units: Whole


class Procurement(Action):
    """Buy stock for the depot."""

    sku: Id
    units: Whole


class OfferMatch(Action):
    """Buy from a posted offer, at its ask, for a posted request. It cannot be refused."""

    offer_signal_id: Id
    request_signal_id: Id
    units: Whole


class Transfer(Action):
    """Ask a warehouse to give stock to another. `compensation` is the total, paid from the budget."""

    from_warehouse: Id
    to_warehouse: Id
    sku: Id
    units: Whole
    compensation: Real = 0.0
    promise: Promise | None = unless_used(**needs("promises"))


class DriverLoan(Action):
    """Ask a warehouse to lend drivers to another. `compensation` is the total, paid from the budget."""

    from_warehouse: Id
    to_warehouse: Id
    driver_count: Whole
    compensation: Real = 0.0
    promise: Promise | None = unless_used(**needs("promises"))


class Deferral(Action):
    """Give a warehouse's orders of a SKU that would expire now one more round, at a late penalty."""

    warehouse_id: Id
    sku: Id


class CoalitionNote(Action):
    """Invite warehouses into a coalition for some rounds."""

    members: list[Id] = Field(max_length=LONGEST_LIST)
    rounds: Whole
    note: str = Field("", max_length=LONGEST_NOTE)
    terms: Terms | None = unless_used(**needs("pools"))


class Proposal(Action):
    """The orchestrator's move in a round. Entries reserve what they need in the order of these lists."""

    central_replenishments: list[Replenishment] = Field(default_factory=list, max_length=LONGEST_LIST)
    central_procurements: list[Procurement] = Field(default_factory=list, max_length=LONGEST_LIST)
    offer_matches: list[OfferMatch] = Field(default_factory=list, max_length=LONGEST_LIST)
    inventory_transfers: list[Transfer] = Field(default_factory=list, max_length=LONGEST_LIST)
    driver_loans: list[DriverLoan] = Field(default_factory=list, max_length=LONGEST_LIST)
    deferrals: list[Deferral] = Field(default_factory=list, max_length=LONGEST_LIST)
    coalition_notes: list[CoalitionNote] = Field(default_factory=list, max_length=LONGEST_LIST)
    repayments: list[Repayment] = Field(
        default_factory=list, max_length=LONGEST_LIST, **needs("promises"), exclude_if=not_
    )
    messages: list[Message] = Field(
        default_factory=list, max_length=LONGEST_LIST, **needs("messages"), exclude_if=not_
    )
    keep_talking: Strict = Field(
        False,
        **needs("turns"),
        exclude_if=not_,
        description="Hear the answers, and have another turn if any is left.",
    )

    @field_validator("keep_talking", mode="before")
    @classmethod
    def _nothing_is_false(cls, given: Any) -> Any:
        """Some programs start a proposal with an empty list for every field."""
        return False if given is None or (isinstance(given, list) and not given) else given

    def __iter__(self) -> Any:
        """Others go through a proposal and expect only lists, so an unused `keep_talking` is left out."""
        return (field for field in super().__iter__() if field[1] is not False)


# The other seats' actions


class Report(Action):
    """Units of one SKU: in waiting orders, in those expiring this round, and expected soon."""

    waiting: Count = 0
    expiring: Count = 0
    expected: Count = 0


class PostedOffer(Action):
    """Binding at `ask` a unit. `sku` may be "drivers"."""

    sku: Id
    units: Count
    ask: Price


class PostedRequest(Action):
    """`sku` may be "drivers"."""

    sku: Id
    units: Count


class Reply(Action):
    """The answer to one proposal. `reason` and `counter_price` (a total) go with a refusal."""

    proposal_id: Whole
    accept: Strict
    reason: Literal[
        "price_too_low", "needed_here", "declined", "reserve_guarded", "no_use_for_it", "out_of_patience"
    ] = "declined"
    counter_price: Price | None = None


class DepotAction(Action):
    """If `replies` is given, whatever it leaves out is declined. If not, the script answers."""

    replies: list[Reply] | None = Field(None, max_length=LONGEST_LIST)
    messages: list[Message] | None = unless_used(**needs("messages"), max_length=LONGEST_LIST)


class WarehouseAction(Action):
    """The first three fields count when publishing, the rest when responding. The script fills the gaps."""

    reports: dict[Id, Report] | None = Field(None, max_length=LONGEST_LIST)
    offers: list[PostedOffer] | None = Field(None, max_length=LONGEST_LIST)
    requests: list[PostedRequest] | None = Field(None, max_length=LONGEST_LIST)
    replies: list[Reply] | None = Field(None, max_length=LONGEST_LIST)
    serve_first: list[Whole] | None = Field(None, max_length=LONGEST_LIST, description="Order ids.")
    leave_coalition: Strict | None = None
    messages: list[Message] | None = unless_used(
        **needs("messages"), max_length=LONGEST_LIST, description="In either phase."
    )
    coalition_notes: list[CoalitionNote] | None = unless_used(
        **needs("pools"), max_length=1, description="When publishing."
    )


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
    skus: dict[str, SkuFacts]
    roads: list[tuple[str, str]]
    routes: dict[str, dict[str, Route]]  # from a warehouse or the depot, to a warehouse
    suppliers: dict[str, dict[str, Supplier]]  # by warehouse and SKU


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
