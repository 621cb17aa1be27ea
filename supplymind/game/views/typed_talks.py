"""The typed forms of turns, messages, promises and pools. Only a scenario that switches one on shows them."""

from typing import Annotated, Any, Literal

from pydantic import Field

from supplymind.harness.core.models import Action, Real, View, Whole

LONGEST_LIST = 20_000

Id = Annotated[str, Field(max_length=200)]
ActKind = Literal["question", "claim", "promise", "warning"]
TopicName = Literal["price", "honesty", "spare", "demand", "outage", "payment", "help"]
PoolRule = Literal["spare", "all"]
EVERYONE = "all"  # stands for every other seat among a message's addressees


def unless_used(**details: Any) -> Any:
    """A field that is None, and is left out of dumps, wherever its mechanic is not in use."""
    return Field(None, exclude_if=lambda value: value is None, **details)


def needs(switch: str) -> dict[str, Any]:
    """Names, in a field's JSON schema, the scenario's switch without which it has no use."""
    return {"json_schema_extra": {"x-switch": switch}}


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


class Repayment(Action):
    """Pay what a promise owes in money: `amount` of it, or all."""

    promise_id: Whole
    amount: Real | None = None


class Terms(Action):
    """How a coalition pools its stock."""

    rule: PoolRule = Field("spare", description='"all" also takes what a member expects to need later.')
    split: Real = Field(0.4, description="The giver's share of what a pooled unit gains, from 0 to 1.")
    closed: Annotated[bool, Field(strict=True)] = Field(False, description="Members refuse outsiders.")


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
