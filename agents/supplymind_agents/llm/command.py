from pathlib import Path
from typing import Annotated, Any

import typer

from supplymind.harness.commands.options import PartnerOption, SeatOption, partners_from
from supplymind.harness.commands.run import POLICY_HELP
from supplymind.harness.display.console import one_line
from supplymind_agents.llm.chats import export_chats
from supplymind_agents.llm.settings import DEFAULT_HISTORY


def chats(
    task: Annotated[str, typer.Argument(help="A task's name or a scenario file.")],
    policy: Annotated[str, typer.Option(help=POLICY_HELP)],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="F.jsonl", help="The file to write.")],
    episodes: Annotated[int, typer.Option(help="How many to play.")] = 10,
    pool: Annotated[str, typer.Option(help="train, eval or test.")] = "train",
    seed: Annotated[int, typer.Option(help="The first episode's seed.")] = 0,
    seat: SeatOption = None,
    partner: PartnerOption = None,
    history: Annotated[int, typer.Option(help="Earlier steps in each chat.")] = DEFAULT_HISTORY,
    terse: Annotated[bool, typer.Option("--terse", help="Short prompts, without the rules.")] = False,
    notes: Annotated[bool | None, typer.Option(help="Offer notes in the rules; on unless terse.")] = None,
    beliefs: Annotated[bool | None, typer.Option(help="Ask for beliefs; on unless terse.")] = None,
) -> None:
    """Export a policy's play as chat JSONL, for fine-tuning a language model."""
    settings: dict[str, Any] = {"history": history, "terse": terse, "notes": notes, "beliefs": beliefs}
    settings |= {"seat": seat, "partners": partners_from(partner)}
    exported = export_chats(policy, task, out, episodes=episodes, pool=pool, seed=seed, **settings)
    print(one_line(f"Wrote {exported.chats:,} chats to {out}."))
    if exported.left_out:
        print(f"Left out {exported.left_out:,} steps that were illegal or not the policy's own.")
