"""Coalitions that the orchestrator or a warehouse called for. A span picks those proposed in it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from supplymind.analysis.reading import Run, coalition_of, frame, table, talks_of
from supplymind.analysis.records import moves_in
from supplymind.game.scenario import DRIVERS, ORCHESTRATOR
from supplymind.harness.traces.lines import Json
from supplymind.harness.traces.who_played import seats_that_gave

MEMBERSHIP = """coalition round site personality joined outcome lasted given received founder gain paid earned
    cause"""
COALITION = """coalition round note invited members defected left planned lasted outcome deals units drivers
    worth compensation founder founder_personality rule split closed pooled gain cause"""


@table
def coalitions(run: Run) -> pd.DataFrame:
    """A row for each legal coalition note: who did what, how long it lasted, and what its members moved.

    `outcome` is `not_formed`, `expired`, `dissolved` (it ended early), or `running` when the trace ends.
    The `cause` of a dissolution is the commonest among the last members to go.
    """
    history = History(run)
    rows = frame((history.coalition(*note) for note in history.notes()), COALITION)
    return rows.rename(columns={"members": "joined"})


@table
def memberships(run: Run) -> pd.DataFrame:
    """A row for each invitation.

    `outcome` is why the site did not join (`declined`, `already_a_member`, `too_few_joined`), or how its
    membership ended (`defected`, `left`, `expired`, `dissolved`), or `running` when the trace ends.

    The `cause` of a defection is `broke_ranks` or `refused_a_fellow`. That of leaving is `losses`,
    `better_offer`, `disliked_the_company`, or `own_choice` where the trace does not tell.
    """
    return frame((row for _, rows in History(run).notes() for row in rows), MEMBERSHIP)


class History:
    def __init__(self, run: Run) -> None:
        self._run, self._deals = run, defaultdict(list)  # by coalition
        self._exits: dict[tuple[int, str], tuple[str, int]] = {}
        self._gains: defaultdict[tuple[int | None, str], dict[int, float]] = defaultdict(dict)  # by round
        for deal in moves_in(Run(run.trace)).query("is_deal").dropna(subset="coalition").itertuples():
            self._deals[deal.coalition].append(deal)
        latest: dict[str, int | None] = dict.fromkeys(run.personalities)
        for line in run.trace.rounds:
            for each in line["public"]["membership_changes"]:
                if each["change"] != "joined":
                    self._exits[each["coalition_id"], each["warehouse_id"]] = each["change"], line["round"]
            for site, gain in talks_of(line, "hidden").get("pool_gains", {}).items():
                if (number := coalition_of(line, site)) is not None:  # a regret can come after it has left
                    latest[site] = number
                self._gains[latest[site], site][line["round"]] = gain

    def notes(self) -> Iterator[tuple[Json, list[Json]]]:
        """Each with a row of `memberships` for each of its invitations."""
        for line in self._run.rounds:
            entries, changes = line["public"]["entries"], line["public"]["membership_changes"]
            numbers = {each["warehouse_id"]: each["coalition_id"] for each in changes}
            for place, note in enumerate(entries):
                if note["kind"] == "coalition" and note["status"] != "illegal":
                    invitations = entries[place + 1 : place + 1 + len(note["members"])]
                    willing = (each["source"] for each in invitations if each["status"] == "accepted")
                    number = numbers[next(willing)] if note["status"] == "accepted" else None
                    yield note, [self._membership(number, line["round"], each) for each in invitations]

    def _membership(self, number: int | None, round: int, invitation: Json) -> Json:
        site, has_pool = invitation["source"], "terms" in invitation
        joined = number is not None and invitation["status"] == "accepted"
        outcome, last, deals, gains = invitation["reason"] or "too_few_joined", round, [], {}
        if number is not None and joined:
            outcome, last = self._exits.get((number, site), ("running", len(self._run.trace.rounds) - 1))
            deals, gains = self._deals[number], self._gains[number, site]
        pooled = [deal for deal in deals if deal.kind == "pooling"]
        return {
            "coalition": number,
            "round": round,  # of the invitation; a coalition counts from the next
            "site": site,
            "personality": self._run.personalities[site],
            "founder": invitation.get("founder", ORCHESTRATOR),
            "joined": joined,
            "outcome": outcome,
            "lasted": last - round,
            "given": sum(deal.worth for deal in deals if deal.source == site),
            "received": sum(deal.worth for deal in deals if deal.target == site),
            "paid": sum(deal.compensation for deal in pooled if deal.target == site),
            "earned": sum(deal.compensation for deal in pooled if deal.source == site),
            "gain": sum(gains.values()) if has_pool else math.nan,
            "cause": self._cause(site, outcome, last, gains if has_pool else None),
        }

    def _cause(self, site: str, outcome: str, round: int, pool_gains: dict[int, float] | None) -> str | None:
        if outcome == "defected":
            return "refused_a_fellow" if pool_gains is None else "broke_ranks"
        if outcome != "left":
            return None
        hidden, line = self._run.trace.header["hidden"], self._run.trace.rounds[round]
        scripted = pool_gains is not None and site not in seats_that_gave([line], "leave_coalition")
        # A site decides before the round's pooling.
        gain = sum(gain for then, gain in (pool_gains or {}).items() if then < round)
        if scripted and gain < -hidden["manners"][site]["tolerance"]:
            return "losses"
        changes = line["public"]["membership_changes"]
        if (site, "joined") in ((each["warehouse_id"], each["change"]) for each in changes):
            return "better_offer"
        return "disliked_the_company" if scripted else "own_choice"

    def coalition(self, note: Json, rows: list[Json]) -> Json:
        def sites_that(outcome: str) -> tuple[str, ...]:
            return tuple(row["site"] for row in rows if row["outcome"] == outcome)

        first, lasted = rows[0], max(row["lasted"] for row in rows)
        deals = self._deals[first["coalition"]]
        ending = next(filter(sites_that, ("running", "expired")), None)
        causes = Counter(row["cause"] for row in rows if row["cause"] and row["lasted"] == lasted)
        figures = {
            "note": note["note"],
            "invited": tuple(row["site"] for row in rows),
            "members": tuple(row["site"] for row in rows if row["joined"]),
            "defected": sites_that("defected"),
            "left": sites_that("left"),
            "planned": note["units"],
            "lasted": lasted,
            "outcome": "not_formed" if first["coalition"] is None else ending or "dissolved",
            "deals": len(deals),
            "units": sum(deal.units for deal in deals if deal.sku != DRIVERS),
            "drivers": sum(deal.units for deal in deals if deal.sku == DRIVERS),
            "worth": sum(deal.worth for deal in deals),
            "compensation": sum(deal.compensation for deal in deals),
            "founder_personality": self._run.personality(first["founder"]),
            "pooled": sum(deal.units for deal in deals if deal.kind == "pooling"),
            "gain": sum(row["gain"] for row in rows),
            "cause": None if ending else max(causes, key=causes.__getitem__, default=None),
        }
        return first | note.get("terms", {}) | figures
