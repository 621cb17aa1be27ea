from pathlib import Path
from typing import Annotated

import typer

from supplymind.harness.display.console import one_line
from supplymind.harness.display.progress import ProgressBar
from supplymind.harness.workers import start_workers


def leaderboard(
    runs: Annotated[list[Path], typer.Argument(help="Folders of `supplymind eval --out`, or zips of them.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="Where to write.")] = Path(
        "leaderboard"
    ),
    workers: Annotated[int | None, typer.Option(help="Processes to use. Default: all cores.")] = None,
) -> None:
    """Replay stored runs, and write a page and a JSON file that compare them."""
    from supplymind.harness.leaderboard.board import DATA, PAGE, board_of, check_destination, write_board
    from supplymind.harness.leaderboard.checks import check_run

    check_destination(out := out.expanduser())
    paths, checked = {path.expanduser().resolve(): path.expanduser() for path in runs}, []
    with start_workers(workers) as pool, ProgressBar("runs", len(paths)) as bar:
        for path in paths.values():
            checked.append(check_run(path, pool))
            bar.advance()
    write_board(board_of(checked), out)
    episodes = sum(len(run.results._rows) for run in checked)
    print(one_line(f"Replayed {episodes:,} episodes. Wrote {out / PAGE} and {out / DATA}."))
