"""The typed actions of every seat. They are also the JSON on the wire."""

from operator import not_
from typing import Annotated, Any, Literal

from pydantic import Field

from supplymind.harness.core.models import Action, Real, Whole

LONGEST_LIST = 20_000
LONGEST_NOTE = 500
EVERYONE = "all"  # stands for every other seat among a message's addressees

Id = Annotated[str, Field(max_length=200)]
Count = Annotated[Whole, Field(ge=0, le=10**9)]
Price = Annotated[Real, Field(ge=0, le=1e9)]
Strict = Annotated[bool, Field(strict=True)]
ActKind = Literal["question", "claim", "promise", "warning"]
TopicName = Literal["price", "honesty", "spare", "demand", "outage", "payment", "help"]
PoolRule = Literal["spare", "all"]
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


def unless_used(**details: Any) -> Any:
    """A field that is None, and is left out of dumps, wherever its mechanic is not in use."""
    return Field(None, exclude_if=lambda value: value is None, **details)


def needs(switch: str) -> dict[str, Any]:
    """Names, in a field's JSON schema, the scenario's switch without which it has no use."""
    return {"json_schema_extra": {"x-switch": switch}}


def for_mechanisms() -> Any:
    return Field(default_factory=dict, exclude_if=not_, description="By mechanism.", **needs("mechanisms"))


def encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


# Parts of any seat's action, with talks


class Act(Action):
    """What a message says in a form that scripts understand."""

    kind: ActKind
    topic: TopicName
    about: Id | None = Field(None, description="The warehouse, for price and honesty.")
    sku: Id | None = Field(None, description="For spare and demand.")
    amount: Real = 0.0
    due: Whole | None = Field(None, description="The round, for a promise of payment or help.")


class Message(Action):
    """Reaches only the seats in `to`, where "all" stands for everyone."""

    to: list[Id] = Field(default_factory=list, max_length=LONGEST_LIST)
    text: str = ""
    act: Act | None = None


class Promise(Action):
    """On top of a deal's compensation: money, or goods of that book value, by the end of round `due`."""

    payment: Real = 0.0
    help: Real = 0.0
    due: Whole


class Terms(Action):
    """How a coalition pools its stock."""

    rule: PoolRule = Field("spare", description='"all" also takes what a member expects to need later.')
    split: Real = Field(0.4, description="The giver's share of what a pooled unit gains, from 0 to 1.")
    closed: Strict = Field(False, description="Members refuse outsiders.")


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


class Repayment(Action):
    """Pay what a promise owes in money: `amount` of it, or all."""

    promise_id: Whole
    amount: Real | None = None


class Belief(Action):
    """What you take a warehouse for. It is private, changes nothing, and stands until you state another."""

    price: Price | None = unless_used(description="The least that it takes, as a multiple of the book price.")
    inflation: Annotated[Real, Field(ge=-1, le=1e9)] | None = unless_used(
        description="What it adds to its reports: 0.5 is half again."
    )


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
    beliefs: dict[Id, Belief] | None = unless_used(**needs("beliefs"), max_length=LONGEST_LIST)
    extras: dict[Id, Any] = for_mechanisms()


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
    extras: dict[Id, Any] = for_mechanisms()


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
    extras: dict[Id, Any] = for_mechanisms()
