"""What a mechanism is."""

from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from supplymind.game.mechanisms.market import Market
from supplymind.game.phases import ROLES
from supplymind.harness.core.models import Settings

PhaseName = Literal["publish", "propose", "respond", "serve"]


class Mechanism(Settings):
    """A rule of your own, such as a tax or an auction.

    Its fields are its settings, and its docstring explains it to the seats; both are public. Every episode
    has an instance of its own, which can keep state in private attributes such as `_pot: float = 0`.
    """

    model_config = ConfigDict(frozen=False)

    plugin_kind: ClassVar[str] = "mechanisms"
    action_model: ClassVar[type[BaseModel] | None] = None  # of `action["extras"][NAME]`
    actors: ClassVar[tuple[str, ...]] = ROLES  # the roles that may give that action

    @model_validator(mode="after")
    def _has_a_hook(self) -> Self:
        kind = type(self)
        if all(getattr(kind, hook) is getattr(Mechanism, hook) for hook in ("before", "after", "observe")):
            raise ValueError(f"{kind.__name__} would do nothing, as it defines no before, after or observe")
        return self

    def before(self, phase: PhaseName, market: Market) -> None:
        """Called once a round for each phase, however many turns the round has."""

    def after(self, phase: PhaseName, market: Market) -> None:
        """The same. Goods and money have moved after "respond", and orders are served after "serve"."""

    def observe(self, seat: str, market: Market) -> Any:
        """The seat's `observation.extras[NAME]`: anything that JSON holds, or None. It changes nothing."""
