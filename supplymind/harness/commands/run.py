import json
import math
import sys
from contextlib import redirect_stdout
from typing import Annotated, NamedTuple

import typer
from rich.table import Table

from supplymind.harness.commands.options import PartnerOption, SeatOption, partners_from
from supplymind.harness.core import registry
from supplymind.harness.core.environment import SharedGame
from supplymind.harness.core.fresh import find_case
from supplymind.harness.core.grading import grade
from supplymind.harness.core.lineups import LineUp, in_words
from supplymind.harness.core.models import IN_SAMPLE
from supplymind.harness.core.policies import BASELINE, REFERENCE, find_policy, is_privileged, marked
from supplymind.harness.core.pools import Case, check_seed
from supplymind.harness.core.tasks import Task, load_task
from supplymind.harness.display.console import console, one_line, printable
from supplymind.harness.episode import Episode, episode_of_case
from supplymind.harness.errors import UsageError

POLICY_HELP = (
    "A built-in's name, llm:MODEL, package.module:name, path/to/file.py:name or a trained policy.npz."
)


class Rung(NamedTuple):
    policy: str
    privileged: bool = False
    raw_reward: float | None = None
    normalized: float | None = None
    error: str | None = None  # why it cannot play this case


def run(
    task: Annotated[str | None, typer.Argument(help="A task's name or a scenario file.")] = None,
    policy: Annotated[
        str | None, typer.Option(help=f"{POLICY_HELP} Default: reactive, or a seat's script.")
    ] = None,
    partner: PartnerOption = None,
    seat: SeatOption = None,
    seed: Annotated[int, typer.Option(help="Picks the case.")] = 0,
    pool: Annotated[str, typer.Option(help="train, eval, test or fresh.")] = "test",
    trace: Annotated[str | None, typer.Option(metavar="F.jsonl", help="Record the episode here.")] = None,
    report: Annotated[
        str | None, typer.Option(metavar="F.html", help="Write a page that replays it.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print only the grade, as JSON.")] = False,
    ladder: Annotated[
        bool, typer.Option("--ladder", help="End with what the built-in policies achieve on the same case.")
    ] = False,
) -> None:
    """Play one episode, tell what happens in it, and grade it."""
    loaded = load_task(task or next(registry.environments()).default_task)
    with redirect_stdout(sys.stderr if as_json else sys.stdout):  # a policy may print
        lineup = LineUp.of(loaded, partners_from(partner), seat)
        policy = lineup.default_player if policy is None else policy
        label = marked(policy, is_privileged(lineup.find(policy, loaded.environment)))
        if ladder and not lineup.in_main_seat:
            raise UsageError(f"the ladder's policies cannot play {seat}: leave out --ladder or --seat")
        if report is not None:
            from supplymind.harness.traces.report import Report, check_destination

            check_destination(report, trace)
        case, secret = find_case(loaded, check_seed(seed), pool)
        _check_gradable(loaded, case, traced=trace is not None)
        place = report is not None if trace is None else trace
        episode = episode_of_case(loaded, case, seed, pool, place, lineup)
        if as_json:
            episode.play(policy)
        else:
            _tell(episode, policy, label)
        graded = episode.grade()
    usage = episode.driver.usage_of_all()
    if report is not None:
        Report(episode.trace, graded).save(report)
    if as_json:
        more: dict[str, object] = dict(episode.conduct)
        if ladder:
            with redirect_stdout(sys.stderr):
                more["ladder"] = [rung._asdict() for rung in _rungs(episode, policy)]
        if loaded.scenario.is_in_sample:
            more["in_sample"] = True
        print(json.dumps({**usage, **graded.model_dump(), **more, **({"secret": secret} if secret else {})}))
    else:
        console().print("", _figures("Grade", graded.model_dump()))
        if episode.conduct:
            console().print("", _figures("Conduct", episode.conduct))
        if loaded.scenario.is_in_sample:
            console().print("", IN_SAMPLE, sep="\n")
        if usage:
            console().print("", _figures("Counted by the policy", usage))
        if secret:
            console().print("", f"The case's secret: {secret}", sep="\n")
        if ladder:
            console().print("", _ladder(_rungs(episode, policy), policy))
    if warning := loaded.validate([episode.case] if episode.case.anchors else [], pool):
        print(printable(f"warning: {warning}"), file=sys.stderr)


def _check_gradable(task: Task, case: Case, traced: bool) -> None:
    try:
        task.check_gradable(case)
    except UsageError as error:
        if not traced:
            raise
        print(printable(f"warning: {error}. Playing it for the trace alone."), file=sys.stderr)


def _tell(episode: Episode, policy: str, label: str) -> None:
    out, lineup = console(), episode.driver.lineup
    title = f"{episode.task.name}, seed {episode.seed} of the {episode.pool} pool, played by {label}"
    if not lineup.in_main_seat:
        title += f" as {episode.seat}"
    if lineup.partners:
        title += f", with {in_words(lineup.labels)}"
    out.print(one_line(title), style="bold")
    game = episode.game
    told = 0
    for step in episode.rollout(policy):
        if isinstance(game, SharedGame) and game.round == told:  # a seat may decide several times in a round
            continue
        out.print(f"\nRound {told}: reward {step.reward:+.2f}", style="bold")
        for line in game.narrate():
            out.print(f"  {one_line(line)}", soft_wrap=True)
        told += 1
    out.print("", _figures("Totals", episode.game.metrics()))


def _rungs(episode: Episode, policy: str) -> list[Rung]:
    """The built-in policies on the case that `policy` has just played, and that one, from worst to best."""
    environment, lineup = episode.task.environment, episode.driver.lineup
    known = {policy: episode.grade()}
    is_plain = not (lineup.partners or episode.task.scenario.plugins())
    if (anchors := episode.case.anchors) and is_plain:  # these two have played it already
        known.setdefault(BASELINE, grade(anchors.baseline, anchors))
        known.setdefault(REFERENCE, grade(anchors.reference, anchors))

    def rung(name: str) -> Rung:
        try:
            privileged = is_privileged(find_policy(name, environment))
            if name not in known:
                again = episode_of_case(episode.task, episode.case, episode.seed, episode.pool, lineup=lineup)
                known[name] = again.play(name).grade()
        except UsageError as error:
            return Rung(name, error=str(error))
        return Rung(name, privileged, known[name].raw_reward, known[name].normalized)

    rungs = map(rung, dict.fromkeys([*(environment.ladder or environment.policies), policy]))
    return sorted(rungs, key=lambda rung: (rung.error is None, rung.raw_reward or 0.0))


def _ladder(rungs: list[Rung], played: str) -> Table:
    table = Table("The ladder on this case", box=None, pad_edge=False)
    table.add_column("raw_reward", justify="right")
    table.add_column("normalized", justify="right")
    table.add_column()
    for rung in rungs:
        figures = ("-" if value is None else f"{value:z,.2f}" for value in (rung.raw_reward, rung.normalized))
        remark = "played above" if rung.policy == played else rung.error or ""
        name = marked(rung.policy, rung.privileged)
        table.add_row(
            one_line(name), *figures, one_line(remark), style="bold" if rung.policy == played else ""
        )
    return table


def _figures(title: str, figures: dict[str, float]) -> Table:
    table = Table(title, box=None, pad_edge=False)
    table.add_column(justify="right")
    for name, value in figures.items():
        table.add_row(one_line(str(name)), _figure(value))
    return table


def _figure(value: float) -> str:
    if math.isnan(value):  # a rate of nothing
        return "-"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.4f}" if abs(value) < 1 and value else f"{value:,.2f}"
