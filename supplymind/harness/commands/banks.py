from typing import Annotated

import typer

from supplymind.harness.core import registry
from supplymind.harness.core.tasks import bank_path, builtin_task, suite
from supplymind.harness.errors import UsageError


def banks(
    tasks: Annotated[list[str] | None, typer.Argument(help="Built-in tasks or suites. Default: all.")] = None,
    check: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Write nothing; recompute N cases of each pool.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Processes to use. Default: all cores.")] = None,
) -> None:
    """Rebuild the eval and test banks, or check the stored ones."""
    from supplymind.harness.evaluation.banks import build_bank, check_bank
    from supplymind.harness.workers import start_workers

    names = tasks or [name for environment in registry.environments() for name in environment.tasks]
    chosen = [
        builtin_task(name) for name in dict.fromkeys(each for name in names for each in suite(name) or [name])
    ]
    stale = []
    with start_workers(workers) as pool:
        for task in chosen:
            if check:
                faults = check_bank(task, check, pool, progress=True)
                for line in faults or ["the sample matches"]:
                    print(f"{task.name}: {line}")
                if faults:
                    stale.append(task.name)
                continue
            bank, played = build_bank(task, pool, progress=True)
            path = bank_path(task.scenario)
            try:
                bank.save(path)
            except OSError as error:
                raise UsageError(f"cannot write {path}: {error.strerror}") from None
            builtin_task.cache_clear()
            sizes = " and ".join(f"{len(cases)} {name}" for name, cases in bank.pools.items())
            print(f"{task.name}: kept {sizes} cases of {played} candidates in {path}")
    if stale:
        print(f"To rebuild: supplymind banks {' '.join(stale)}")
        raise typer.Exit(1)
