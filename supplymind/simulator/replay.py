"""Plays in every world what an observation says has happened.

The engine does the playing, with the scripts' moves replaced by those that were seen. So stock, trust and
goodwill change by the game's own rules.
"""

from typing import Any

import numpy as np

from supplymind.game.rules.codes import ALLIED, FAIR, NOBODY, Kind, Membership, Phase, Status
from supplymind.game.rules.state import Board
from supplymind.game.talks.state import PAGES, TalkBoard, orchestrator_seat
from supplymind.simulator.evidence import Evidence
from supplymind.simulator.particles import Particles, whole_rows

REPORTED = ("waiting", "expiring", "expected")


class Replay:
    def __init__(self, particles: Particles, rng: np.random.Generator) -> None:
        self._particles, self._tables, self._rng = particles, particles.tables, rng
        self._world: Any = particles.worlds[0]  # for what is the same in all
        self._evidence = Evidence(particles)

    def catch_up(self, shown: Board, is_first: bool) -> None:
        """To the next observation. In `shown`, a site's `membership` says what has become of that."""
        is_new_round = is_first or shown.clock["round"] > self._world.clock["round"]
        if is_first:
            self._open(shown)
        else:
            self._propose(shown, is_new_round)
            self._respond(shown)
            if is_new_round:
                self._serve(shown)
        if is_new_round and shown.clock["phase"] != Phase.OVER:
            self._particles.vary()
            self._publish(shown)
        if isinstance(shown, TalkBoard):
            self._copy_talks(shown)
        self._particles.weed()

    def _open(self, shown: Board) -> None:
        """Each world has opened the first round under its own weather."""
        tables = self._tables
        tables.sites[:], tables.shelves[:] = shown.sites, shown.shelves
        tables.lots[..., 0] = shown.lots[..., 0]
        self._set_weather(shown, 0)

    def _set_weather(self, shown: Board, now: int) -> None:
        for field in ("supplier_down", "absent_drivers"):
            self._tables.weather[field][:, now : now + 1] = shown.sites[field]

    def _propose(self, shown: Board, ends_round: bool) -> None:
        tables, first, last = self._tables, self._world.clock["agreed"], shown.clock["entries"]
        if isinstance(shown, TalkBoard):
            last -= (shown.deal_terms["founder"][:last] != NOBODY).sum()  # the engine adds the sites' own
            page, turn = self._world.clock["round"] % PAGES, self._world.talks["turn"]
            heard = shown.heard[page, : shown.heard_counts[page]]
            said = heard[(heard["sender"] == orchestrator_seat(shown)) & (heard["turn"] == turn)]
            tables.saying[:, : len(said)], tables.talks["saying"] = said, len(said)
            tables.deal_terms[:, first:last] = shown.deal_terms[first:last]
            tables.talks["keep_talking"] = not ends_round
        entries = shown.entries[first:last].copy()
        entries["source"] = np.where(entries["source"] == NOBODY, entries["target"], entries["source"])
        tables.entries[:, first:last], tables.clock["entries"] = entries, last
        self._evidence.look()
        self._particles.play_until(Phase.RESPOND)

    def _respond(self, shown: Board) -> None:
        tables, changes = self._tables, shown.sites["membership"]
        for index in range(self._world.clock["agreed"], shown.clock["entries"]):
            seen = shown.entries[index]
            if seen["status"] != Status.ILLEGAL:
                self._evidence.weigh_answer(index, seen)
                tables.answers["reason"][:, index] = seen["reason"]
                tables.answers["counter"][:, index] = seen["counter"]
            if seen["status"] == Status.REJECTED and seen["kind"] in (Kind.TRANSFER, Kind.LOAN):
                has_defected = changes[seen["source"]] == Membership.DEFECTED
                tables.entries["marks"][:, index] = (FAIR | ALLIED) * has_defected
        tables.minds["leaving"] = changes == Membership.LEFT
        self._particles.play_until(Phase.PROPOSE, Phase.SERVE)

    def _serve(self, shown: Board) -> None:
        """Each shelf gets an order for what it served, and behind that one for what it lost."""
        tables, shelves, now = self._tables, shown.shelves[:-1], int(self._world.clock["round"])
        self._evidence.weigh_service(shown)
        served, lost = self._new_queues()
        served["left"], served["priority"] = shelves["served"], 1
        lost["left"], lost["deferred"] = shelves["lost"], True  # so that no deferral saves it
        self._particles.play_until(Phase.CLOSE)
        tables.terms[:] = shown.terms
        self._set_weather(shown, now + 1)
        self._particles.play_until(Phase.DRAFT)

    def _publish(self, shown: Board) -> None:
        """A site's true needs are its reports, less what it adds to them in that world."""
        tables, world, shelves = self._tables, self._world, shown.shelves[:-1]
        now, (urgent, patient) = int(world.clock["round"]), self._new_queues()
        self._evidence.look()
        factors = self._evidence.report_factors(shown, self._rng.uniform(-1, 1, urgent.shape))
        batches = self._particles.batches
        split = (np.divmod(shelves[name], batches) for name in REPORTED)
        waiting, expiring, forecast = (rest + batches * np.rint(whole / factors) for whole, rest in split)
        due_within, grace = world.demand["due_within"]["high"], world.demand["grace"]["high"]
        urgent["left"], urgent["deferred"] = expiring, world.shelves["deferred"][:-1]
        patient["left"] = (waiting - expiring).clip(0)
        patient["expiry"] += np.ceil((due_within + grace) * self._rng.random(urgent.shape) ** 2).astype(int)
        patient["due"] = patient["expiry"] - np.rint(grace * self._rng.random(urgent.shape))
        tables.outlook["forecast"][:, now] = forecast
        self._evidence.weigh_offers(shown)
        self._particles.play_until(Phase.PUBLISH)
        for field in REPORTED:
            tables.drafts[field][..., :-1] = shelves[field]
        for field in ("offer", "ask", "request"):
            tables.drafts[field] = shown.signals[field][:-1]
        if isinstance(shown, TalkBoard):
            tables.drafted_motions[:], tables.drafted_guests[:] = shown.motions, shown.guests
        self._particles.play_until(Phase.PROPOSE)

    def _new_queues(self) -> tuple[Any, Any]:
        """Replaces the open orders by two empty ones for each shelf, which expire in this round."""
        tables, world, skus = self._tables, self._world, len(self._world.skus)
        orders = np.zeros((2, skus), tables.queues.dtype)
        orders["sku"], orders["value"] = range(skus), world.skus["value"]
        orders["due"] = orders["expiry"] = world.clock["round"]
        whole_rows(tables.queues)[..., : 2 * skus] = whole_rows(orders.ravel())
        tables.minds["queued"] = 2 * skus
        return tables.queues[..., :skus], tables.queues[..., skus : 2 * skus]

    def _copy_talks(self, shown: TalkBoard) -> None:
        """The scripts said something else, and no observation repeats the messages of a round's last turn."""
        tables = self._tables
        for name in ("standings", "debts", "heard", "heard_counts"):
            getattr(tables, name)[:] = getattr(shown, name)
        tables.talks["debts"] = shown.talks["debts"]
        made = shown.debts["promise_id"][: shown.talks["debts"]].max(initial=-1) + 1
        tables.talks["promises_made"] = max(made, self._world.talks["promises_made"])
