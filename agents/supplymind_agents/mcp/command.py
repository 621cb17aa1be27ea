import sys
from contextlib import ExitStack, redirect_stdout
from importlib.util import find_spec
from typing import Annotated

import typer

from supplymind.harness.commands.options import PartnerOption, SeatOption, partners_from
from supplymind.harness.commands.sockets import address_of, bind
from supplymind.harness.core.pools import FRESH
from supplymind.harness.core.tasks import load_tasks
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError, missing_extra
from supplymind.harness.evaluation.plan import Plan, plays_elsewhere
from supplymind.harness.evaluation.run import Run
from supplymind.harness.workers import Processes, Threads
from supplymind_agents.llm.briefings import briefing_for
from supplymind_agents.mcp.agent_run import AgentRun
from supplymind_agents.mcp.tools import Tools

EPISODES = 30  # the fewest that the leaderboard ranks
PORT = 8000


def mcp(
    task: Annotated[str, typer.Argument(help="A task's or a suite's name, or a scenario file.")],
    episodes: Annotated[
        int | None, typer.Option(help=f"For each task. Default: {EPISODES}, or 1 of a fixed puzzle.")
    ] = None,
    pool: Annotated[
        str | None, typer.Option(help="train, eval, test or fresh. Default: fresh, if the task has it.")
    ] = None,
    seat: SeatOption = None,
    partner: PartnerOption = None,
    out: Annotated[
        str | None, typer.Option(metavar="RUN", help="Keep each step here; the same command goes on.")
    ] = None,
    trace: Annotated[
        str | None, typer.Option(metavar="DIR", help="Record each episode's trace in this folder.")
    ] = None,
    name: Annotated[str, typer.Option(help="The agent's name in results and on the leaderboard.")] = "agent",
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP in place of stdio.")] = False,
    host: Annotated[str | None, typer.Option(help="With --http. Default: 127.0.0.1.")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help=f"With --http. Default: {PORT}; 0 picks a free one.")
    ] = None,
) -> None:
    """Let any agent play a seat, through the tools of an MCP server."""
    if not find_spec("mcp"):
        raise missing_extra("mcp", "supplymind mcp")
    if not http and (host, port) != (None, None):
        raise UsageError("--host and --port need --http")
    from supplymind_agents.mcp import server

    host = "127.0.0.1" if host is None else host
    with ExitStack() as opened:
        listener = opened.enter_context(bind(host, PORT if port is None else port)) if http else None
        with redirect_stdout(sys.stderr):  # a partner's file may print
            plan = _plan(task, episodes, pool, seat, partners_from(partner), out, name)
            run = opened.enter_context(Run(plan, trace))
            agent = AgentRun(run, opened.enter_context(Threads(1)), opened.enter_context(Processes(1)))
            example = Episode(plan.parts[0].task, pool="train", seat=seat).observation
        tools = Tools(agent, briefing_for(example))
        if listener:
            listener.listen()
            print(f"Serving {task} at {address_of(listener, host)}/mcp (Ctrl-C stops it)", file=sys.stderr)
            server.serve_http(tools, host, listener)
            return
        server.serve_stdio(tools)
        with agent.lock:
            agent.abandon()
        if out or trace:
            agent.results()


def _plan(
    task: str,
    episodes: int | None,
    pool: str | None,
    seat: str | None,
    partners: dict[str, str],
    out: str | None,
    name: str,
) -> Plan:
    is_puzzle = any(each.is_fixed_puzzle for each in load_tasks(task))
    usual_episodes, usual_pool = (1, "test") if is_puzzle else (EPISODES, FRESH)
    plan = Plan(
        {name: plays_elsewhere},
        task,
        usual_episodes if episodes is None else episodes,
        pool=usual_pool if pool is None else pool,
        out=out,
        partners=partners,
        seat=seat,
        agent={"protocol": "mcp"},
    )
    for part in plan.parts:
        if (cases := len(part.first_seeds)) < len(plan.seeds):
            raise UsageError(
                f"an agent plays each case once, and the {plan.pool} pool of {part.task.name} has {cases}:"
                f" give --episodes {cases}"
            )
    return plan
