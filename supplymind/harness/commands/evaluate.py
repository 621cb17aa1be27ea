import json
import math
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from supplymind.harness.commands.options import PartnerOption, SeatOption, partners_from
from supplymind.harness.commands.run import POLICY_HELP
from supplymind.harness.core.grading import ROUNDING
from supplymind.harness.core.policies import marked
from supplymind.harness.display.console import one_line, warnings_on_stderr
from supplymind.harness.errors import EvaluationWarning, UsageError
from supplymind.harness.evaluation.dispatch import DEFAULT_CONCURRENCY

INTERRUPTED = 130


def evaluate(
    tasks: Annotated[list[str], typer.Argument(help="Tasks, suites or scenario files.")],
    policy: Annotated[list[str], typer.Option(help=f"{POLICY_HELP} Repeat it to compare with the first.")],
    partner: PartnerOption = None,
    seat: SeatOption = None,
    episodes: Annotated[int, typer.Option(help="For each policy and task.")] = 100,
    pool: Annotated[str, typer.Option(help="train, eval, test or fresh.")] = "test",
    seed: Annotated[int, typer.Option(help="The first episode's seed.")] = 0,
    workers: Annotated[int | None, typer.Option(help="Processes to use. Default: all cores.")] = None,
    concurrency: Annotated[
        int, typer.Option(help="Episodes at once for a policy that waits on a network.")
    ] = DEFAULT_CONCURRENCY,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Keep each episode here; the same command goes on.")
    ] = None,
    trace: Annotated[
        str | None, typer.Option(metavar="DIR", help="Record each episode's trace in this folder.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Fail an episode that takes longer than this.")
    ] = None,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Play the failed episodes in --out again.")
    ] = False,
    fail_under: Annotated[
        float | None, typer.Option(metavar="X", help="Exit with 1 if a mean normalized result is below X.")
    ] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only show the models' requests, tokens and cost; call none.")
    ] = False,
    max_cost: Annotated[
        float | None, typer.Option(metavar="X", help="Stop before the models have cost more than X.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print only the summary, as JSON.")] = False,
) -> None:
    """Play policies on the same cases, and compare them."""
    from supplymind.harness.evaluation import costs, run  # pandas is slow to load, and `--help` needs none

    if fail_under is not None and not math.isfinite(fail_under):
        raise UsageError(f"--fail-under must be a finite number, not {fail_under}")
    if estimate:
        with redirect_stdout(sys.stderr):
            rows = costs.estimate(policy, tasks, episodes, pool, seed, partners_from(partner), seat)
        print(json.dumps(rows, indent=2) if as_json else costs.estimate_as_text(rows))
        return
    try:
        with redirect_stdout(sys.stderr), warnings_on_stderr(EvaluationWarning):  # a policy may print
            results = run.evaluate(
                policy,
                tasks,
                episodes,
                pool=pool,
                seed=seed,
                workers=workers,
                out=out,
                scheduler=scheduler,
                concurrency=concurrency,
                retry_failed=retry_failed,
                trace=trace,
                timeout=timeout,
                partners=partners_from(partner),
                seat=seat,
                max_cost=max_cost,
            )
    except KeyboardInterrupt:
        advice = "Run the same command to go on." if out else "With --out DIR, a run can go on later."
        print(f"Interrupted. {advice}", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None

    print(results.to_json() if as_json else results, flush=True)
    if as_json and results.secret:
        print(f"The run's secret: {results.secret}", file=sys.stderr)
    bar = -math.inf if fail_under is None else fail_under
    too_low = [each for each in results.summary.itertuples() if each.normalized < bar - ROUNDING]
    for each in too_low:
        name = marked(each.policy, each.privileged)
        print(
            one_line(f"{name} on {each.task}: normalized {each.normalized:.6g} is under {bar:g}"),
            file=sys.stderr,
        )
    if too_low or results.failures or results.incomplete:
        raise typer.Exit(1)
