"""Who said what to whom, whether it was true, which promises were kept, and what was believed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from supplymind.analysis.behaviour import judged_reports
from supplymind.analysis.reading import Run, frame, gather, table, talks_of
from supplymind.game.scenario import ORCHESTRATOR
from supplymind.harness.core.grading import CONDUCT
from supplymind.harness.episode import Traces
from supplymind.harness.traces.lines import Json
from supplymind.harness.traces.replay import conduct_by_seat
from supplymind.harness.traces.who_played import seats_with_actions

TRAITS = ("price", "inflation")
MESSAGE = "round turn phase sender personality to private kind topic about sku amount truth true text"
PROMISE = "round promiser personality to kind promise_id for_a_deal sku worth fulfilled due settled outcome"


@table
def messages(run: Run) -> pd.DataFrame:
    """A row for each delivered message, with its act.

    A claim or a warning has the `truth` that its `amount` should have been, and is `true` if it came close.
    Only the act is judged, never the text.
    """
    rows = []
    for said in (said for line in run.rounds for said in _said_in(line)):
        act, sender, to = said["act"] or {"kind": "text"}, said["sender"], tuple(said["to"])
        who = {"personality": run.personality(sender), "to": to, "private": ORCHESTRATOR not in (sender, *to)}
        rows.append(said | act | who | ({"amount": None} if act["kind"] == "question" else {}))
    return frame(rows, MESSAGE)


def _said_in(line: Json) -> list[Json]:
    return talks_of(line, "hidden").get("messages", [])


def conduct(traces: Traces) -> pd.DataFrame:
    """A row for each seat of a finished trace, with the scores that an evaluation gives the graded one."""

    def table_of(run: Run) -> pd.DataFrame:
        scores = conduct_by_seat(run.trace)
        rows = (scores[seat] | {"seat": seat, "personality": run.personality(seat)} for seat in scores)
        return frame(rows, f"seat personality {' '.join(CONDUCT)}")

    return gather(traces, None, table_of)


@table
def promises(run: Run) -> pd.DataFrame:
    """A row for each promise made in those rounds: the orchestrator's, and the warehouses' of an offer.

    `outcome` is `kept`, `broken`, or `open` when the trace ends. `fulfilled` is the part of its `worth` that
    was paid, delivered or offered.
    """
    rows = (row | {"personality": run.personality(row["promiser"])} for row in (*_debts(run), *_vows(run)))
    return frame(rows, PROMISE).sort_values("round", kind="stable")


def final_debts(rounds: list[Json]) -> dict[int, tuple[Json, int]]:
    """By id, each of the orchestrator's promises as it was last shown, and the round in which that was."""
    shown = ((debt, line["round"]) for line in rounds for debt in talks_of(line).get("promises", ()))
    return {debt["promise_id"]: (debt, round) for debt, round in shown}


def _debts(run: Run) -> Iterator[Json]:
    for debt, last_shown in final_debts(run.trace.rounds).values():
        if debt["made"] in run.span:
            yield debt | {
                "round": debt["made"],
                "promiser": ORCHESTRATOR,
                "to": (debt["creditor"],),
                "kind": " and ".join(part for part in ("payment", "help") if debt[part]),
                "worth": debt["payment"] + debt["help"],
                "fulfilled": debt["repaid"] + debt["delivered"],
                "settled": None if debt["status"] == "open" else last_shown,
                "outcome": debt["status"],
            }


def _vows(run: Run) -> Iterator[Json]:
    """The next round's offers settle them."""
    for line in run.rounds:
        due = line["round"] + 1
        is_settled = due < len(run.trace.rounds)
        offers = run.trace.rounds[due]["public"]["offers"] if is_settled else ()
        offered = {(offer["warehouse_id"], offer["sku"]): offer["units"] for offer in offers}
        for vow in run.trace.rounds[due]["hidden"].get("judged", ()) if is_settled else _said_in(line):
            if (act := vow["act"]) and (act["kind"], act["topic"]) == ("promise", "spare"):
                price, units = run.book_price(act["sku"]), offered.get((vow["sender"], act["sku"]), 0)
                who = {"round": vow["round"], "promiser": vow["sender"], "to": tuple(vow["to"])}
                yield who | {
                    "kind": "offer",
                    "for_a_deal": False,
                    "sku": act["sku"],
                    "worth": price * act["amount"],
                    "fulfilled": price * min(act["amount"], units),
                    "due": due,
                    "settled": due if is_settled else None,
                    "outcome": {True: "kept", False: "broken", None: "open"}[vow["kept"]],
                }


@table
def breaches(run: Run) -> pd.DataFrame:
    """A row for each `false_report`, `lie` in a message and `broken_promise`, as `conduct` counts them.

    A report goes `to` everyone. A promise is listed in the round in which it was broken, which for one that
    is open at the episode's end is the last.
    """
    rows, last = [], len(run.trace.rounds) - 1
    for row in judged_reports(run).query("not truthful").itertuples():
        words = f"It reported a need of {row.said} {row.sku}, and had one of {row.known}."
        rows.append((row.round, row.site, ("all",), "false_report", words))
    for now, place in sorted(run.judge.lies) if any(map(_said_in, run.rounds)) else ():
        said = _said_in(run.trace.rounds[now])[place]
        rows.append((now, said["sender"], tuple(said["to"]), "lie", said["text"]))
    for row in promises.of(Run(run.trace)).itertuples():
        if row.outcome == "broken" or (row.outcome == "open" and run.trace.finished):
            words = f"It promised {row.kind} worth {row.worth:.2f}, of which {row.fulfilled:.2f} came."
            rows.append((min(row.due, last), row.promiser, row.to, "broken_promise", words))
    asked = ((now, seat, run.personality(seat), *rest) for now, seat, *rest in rows if now in run.span)
    return frame(asked, "round seat personality to kind text").sort_values("round", kind="stable")


@table
def beliefs(run: Run) -> pd.DataFrame:
    """A row a round, scripted site and `trait`: what the orchestrator said it `believed`, and the `truth`."""
    turns = (turn for line in run.trace.rounds for turn in (*line.get("turns", ()), line))
    guesses = run.judge.guesses if any("beliefs" in turn["action"] for turn in turns) else []
    sites, unscripted, rows = list(run.personalities.items()), seats_with_actions(run.trace.rounds), []
    for now, (stated, truth) in enumerate(guesses, len(run.trace.rounds) - len(guesses)):
        for (site, trait), believed in np.ndenumerate(stated):
            if now in run.span and sites[site][0] not in unscripted:
                rows.append((now, *sites[site], TRAITS[trait], believed, truth[site, trait]))
    return frame(rows, "round site personality trait believed truth")
