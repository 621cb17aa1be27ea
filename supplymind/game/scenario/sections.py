"""The sections of a scenario, with their defaults and limits."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, WrapValidator

from supplymind.game.scenario.ranges import Factor, FactorRange, Rounds, RoundsRange, Share, ShareRange
from supplymind.harness.core.models import Settings
from supplymind.history.limits import MOST_BUDGET, MOST_MONEY, MOST_ROUNDS, MOST_UNITS

ORCHESTRATOR = "central_orchestrator"
DEPOT = "central_depot"
DRIVERS = "drivers"  # stands where a SKU would in offers and requests

MOST_DRAWN_UNITS = 10_000  # a round, of one SKU at one site
MOST_TRAVEL_ROUNDS = 100
BY_SKU = ("demand", "supply", "stock", "top_up_to")  # a warehouse's fields


def _explaining_the_pattern(given: Any, check: Any) -> Any:
    try:
        return check(given)
    except ValidationError:
        raise ValueError(
            "a name has up to 64 letters, digits, spaces and ._- and starts with a letter or digit"
        ) from None


Name = Annotated[str, Field(pattern=r"^\w[\w .\-]{0,63}$"), WrapValidator(_explaining_the_pattern)]
Money = Annotated[float, Field(ge=0, le=MOST_MONEY)]
Funds = Annotated[float, Field(ge=0, le=MOST_BUDGET)]
Price = Annotated[float, Field(ge=0.01, le=MOST_MONEY)]
Units = Annotated[int, Field(ge=0, le=MOST_UNITS)]
Rate = Annotated[float, Field(ge=0, le=MOST_UNITS)]


class Sku(Settings):
    """Money is for one unit."""

    value: Money = 10.0
    value_spread: Share = Field(0.0, description="An order's value lies this share above or below `value`.")
    book_price: Price = 5.0
    stockout_penalty: Money = 0.0
    late_penalty: Money = 0.0
    holding_cost: Money = 0.0
    waste_penalty: Money = 0.0
    procurement_cost: Money = 8.0
    shelf_life: int | None = Field(None, ge=1, le=100, description="Rounds in which it can be used.")
    demand: Rate = Field(0.0, description="Mean units a round at a warehouse of size 1.")
    batch: int = Field(
        1, ge=1, le=1000, description="Orders come in multiples of this, which makes them bursty."
    )
    due_within: RoundsRange = Field((0, 0), description="Rounds from an order's arrival to its due round.")
    grace: RoundsRange = Field((0, 0), description="Rounds from its due round to its expiry.")
    depot_stock: Units = 0


class Warehouse(Settings):
    """The mappings are by SKU, and override what follows from `size`."""

    size: float = Field(1.0, ge=0, le=100)
    drivers: int = Field(4, ge=0, le=100_000)
    personality: str | None = Field(None, description="Drawn from the mix if not given.")
    demand: dict[str, Rate] = Field({})
    supply: dict[str, Rate] = Field({})
    stock: dict[str, Units] = Field({})
    top_up_to: dict[str, Units] = Field({}, description="The supplier restores this level each round.")


class Road(Settings):
    between: tuple[str, str]
    km: float = Field(gt=0, le=1e5)


class Supply(Settings):
    share_of_demand: float = Field(0.9, ge=0, le=10)
    starting_rounds: float = Field(
        1.5, ge=0, le=100, description="Starting stock, in rounds of normal demand."
    )


class Transport(Settings):
    km_per_round: float = Field(50.0, ge=0.001)
    handling_cost: Money = Field(0.6, description="For each unit sent.")
    cost_per_km: Money = Field(0.01, description="For each unit sent.")
    deals_per_round: int = Field(4, ge=0, le=2000, description="Offer matches, transfers and loans together.")
    transfer_capacity: Units = Field(16, description="Units a round between warehouses.")


class Drivers(Settings):
    load: int = Field(3, ge=1, le=MOST_UNITS, description="Units that one driver delivers in a round.")
    delivery_cost: Money = Field(0.5, description="For each unit delivered.")
    book_price: Price = Field(10.0, description="For one loan of one driver.")
    loan_rounds: int = Field(3, ge=1, le=100)
    cost_per_km: Money = Field(0.08, description="For each driver lent.")


class Depot(Settings):
    trucks: int = Field(2, ge=0, le=500)
    truck_load: Units = 6
    trip_cost: Money = 2.0
    storage: Units = Field(30, description="It procures no SKU of which it has this much, held or ordered.")
    procurement_cap: Units = Field(2, description="Units a round.")
    procurement_rounds: int = Field(3, ge=1, le=100)
    guarded_chance: Share = 0.5
    reserve: ShareRange = Field(
        (0.3, 0.6), description="Share of its starting stock that a guarded depot guards."
    )


class Budget(Settings):
    starting: Funds = 20.0
    income: Funds = Field(10.0, description="Paid from the second round on.")


class ShockRate(Settings):
    chance: Share = Field(0.0, description="Of starting in a round.")
    rounds: RoundsRange = (3, 6)


class ScalingShockRate(ShockRate):
    factor: FactorRange = Field((1, 1), description="Multiplies the demand, or the drivers at work.")


class Shocks(Settings):
    """Surges and slumps hit one SKU at one site; the other two hit a whole site."""

    surge: ScalingShockRate = ScalingShockRate()
    slump: ScalingShockRate = ScalingShockRate()
    outage: ShockRate = ShockRate()
    driver_shortage: ScalingShockRate = ScalingShockRate()


class Forecast(Settings):
    rounds: int = Field(3, ge=0, le=50)
    noise: Share = 0.3


class Bargaining(Settings):
    fair_share: Share = Field(0.4, description="A fair price, as a share of the book price.")
    lowball_share: Share = Field(0.4, description="A lowball, as a share of the fair price.")
    ask_margin: FactorRange = (0.4, 1.6)
    counter_chance: Share = 0.5
    counter_margin: FactorRange = (0.1, 0.7)
    report_noise: Share = Field(0.5, description="How much a site's exaggeration varies.")
    list_price: Factor = Field(0.0, description="Asks and counters start from at least this × book price.")
    panic_share: Share = Field(
        1.0, description="Nobody offers what more of the sites than this just requested."
    )
    fleeting_prices: bool = Field(False, description="A track record keeps a price for one round only.")
    report_totals: bool = Field(True, description="A track record adds up the units reported as waiting.")
    whole_batches: bool = Field(False, description="A site bends its reports by whole batches of a SKU.")


class Relationships(Settings):
    """Trust and goodwill run from 0 to 1. Gains are for each unit of help that fills an order."""

    trust_discount: Share = Field(0.5, description="Off the price, at full trust.")
    goodwill_discount: Share = Field(0.3, description="Off the price, at full goodwill.")
    starting_goodwill: Share = 0.3
    fade: Share = Field(0.05, description="Share of the way back to the start, each round.")
    fair_deal_gain: Share = 0.03
    answered_request_gain: Share = 0.02
    lowball_loss: Share = 0.06
    ignored_request_loss: Share = 0.02
    drained_loss: Share = 0.08
    help_gain: Share = 0.06
    refusal_loss: Share = 0.05
    defection_loss: Share = 0.2


class Coalitions(Settings):
    invitation_load: int = Field(
        3, ge=1, le=MOST_UNITS, description="Transfer capacity that an invitation uses."
    )
    longest: int = Field(8, ge=1, le=1000)
    discount: Share = Field(0.35, description="Off the price between members.")
    honesty: Share = Field(0.7, description="Share of its exaggeration that a member drops.")
    bonus: Money = Field(0.4, description="For each unit of a member's help that fills an order.")


class Penalties(Settings):
    fairness: Money = Field(
        0.5, description="For each unit that a site falls short of the round's fill rate."
    )
    drained: Money = Field(1.0, description="For each unit lost soon after being given away.")
    drained_rounds: int = Field(3, ge=1, le=100)
    invalid_action: Money = 5.0


class Switches(Settings):
    budget: bool = True
    procurement: bool = True
    loans: bool = True
    deferrals: bool = True
    coalitions: bool = True
    misreporting: bool = True
    depot_type: bool = True
    relationships: bool = Field(True, description="When off, trust and goodwill stay where they began.")
    turns: bool = False
    messages: bool = False
    promises: bool = False
    pools: bool = Field(False, description="Coalitions pool stock, and warehouses found their own.")


class Order(Settings):
    round: int = Field(ge=0)
    warehouse: str
    sku: str
    units: int = Field(ge=1, le=MOST_UNITS)
    value: Money | None = Field(None, description="For one unit; the SKU's if not given.")
    due_within: Rounds = 0
    grace: Rounds = 0


class Series(Settings):
    """An entry for each round. Its orders wait as long as the SKU's `due_within` and `grace` allow."""

    units: tuple[Units, ...] = Field(max_length=MOST_ROUNDS)
    values: tuple[Money, ...] | None = Field(None, description="For one unit; the SKU's if not given.")


class Disruption(Settings):
    kind: Literal["outage", "driver_shortage"]
    warehouse: str
    round: int = Field(ge=0)
    rounds: int = Field(1, ge=1)
    factor: Share = Field(0.0, description="In a driver shortage, the share of drivers at work.")
