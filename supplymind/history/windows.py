"""Cases as stretches of a long history."""

from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from supplymind.harness.core.models import SCENARIO_FORMAT, Settings
from supplymind.history.limits import MOST_ROUNDS

USUAL_ROUNDS = 30


class Windows(Settings):
    """Each case plays another stretch of the recorded demand. The pools follow one another in time."""

    lookback: int | None = Field(
        None,
        ge=1,
        le=MOST_ROUNDS,
        description="Supply follows so many rounds before a window. Default: `rounds`.",
    )
    eval_share: float = Field(0.2, gt=0, lt=1, description="Of the rounds after the first lookback.")
    test_share: float = Field(0.2, gt=0, lt=1)
    drivers_grow: bool = Field(
        False,
        description="A site's drivers grow with its busiest round so far, once that is past the train pool.",
    )

    @staticmethod
    def switched(given: Any) -> Any:
        """A file may say `true` for the usual ones."""
        return {} if given is True else None if given is False else given

    def parts(self, recorded: int, rounds: int) -> dict[str, range]:
        """The rounds of each pool. Raises ValueError if one is shorter than a window."""
        first = self.lookback or rounds
        test, evaluation = (
            int(share * (recorded - first) + 1e-9) for share in (self.test_share, self.eval_share)
        )
        ends = [first, recorded - test - evaluation, recorded - test, recorded]
        parts = {pool: range(*ends[at : at + 2]) for at, pool in enumerate(("train", "eval", "test"))}
        for pool, part in parts.items():
            if len(part) < rounds:
                raise ValueError(
                    f"windows: {recorded:,} recorded rounds leave {len(part):,} to the {pool} pool, "
                    f"and a window takes {rounds:,}. "
                    "Set fewer rounds, a shorter lookback or history.round_length, or other shares"
                )
        return parts


class Span(Settings):
    """What a scenario file says of how its history is played."""

    format_version: int = SCENARIO_FORMAT
    rounds: int | None = Field(None, ge=1, le=MOST_ROUNDS)
    windows: Annotated[Windows | None, BeforeValidator(Windows.switched)] = None

    @property
    def is_legacy(self) -> bool:
        """Files of versions 1 and 2 keep the defaults that they were written for."""
        return self.format_version < 3

    def parts(self, recorded: int) -> dict[str, range]:
        """The rounds of each pool; none if the history plays whole."""
        if self.windows:
            return self.windows.parts(recorded, self.rounds or USUAL_ROUNDS)
        if "windows" not in self.model_fields_set and not self.is_legacy:
            with suppress(ValueError):
                return Windows().parts(recorded, self.rounds or USUAL_ROUNDS)
        return {}
