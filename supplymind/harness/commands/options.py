"""The options that several commands share."""

from typing import Annotated

import typer

from supplymind.harness.errors import UsageError, brief

PartnerOption = Annotated[
    list[str] | None,
    typer.Option(
        "--partner",
        metavar="SEAT=POLICY",
        help="Put a policy into another seat; repeat it for more. 'warehouses' is every warehouse not named.",
    ),
]
SeatOption = Annotated[
    str | None, typer.Option(help="The seat that is played and graded. Default: the orchestrator's.")
]


def partners_from(options: list[str] | None) -> dict[str, str]:
    partners: dict[str, str] = {}
    for option in options or []:
        seat, _, policy = (part.strip() for part in option.partition("="))
        if not (seat and policy):
            raise UsageError(f"--partner takes SEAT=POLICY, as in warehouse_0=script, not {brief(option)}")
        if seat in partners:
            raise UsageError(f"{seat} is named twice, for {partners[seat]} and for {policy}")
        partners[seat] = policy
    return partners
