"""What sites have said of their coming orders and outages. Time shows who was candid."""

from typing import Any, NamedTuple

import numpy as np

from supplymind.game.rules.state import Board
from supplymind.game.talks.proposing import is_statement
from supplymind.game.talks.state import PAGES, TalkBoard, Topic
from supplymind.simulator.evidence import SURPRISE
from supplymind.simulator.particles import Particles

LUCKY_LIE, LUCKY_SILENCE = 0.25, 0.65  # the chance that a lie comes true, if it names something or nothing
BAD_LUCK = 0.05  # that a truth seems not to, where orders can wait


class Claim(NamedTuple):
    site: int
    sku: int
    is_outage: bool
    amount: float
    first: int  # the rounds that it speaks of
    last: int


class Claims:
    def __init__(self, particles: Particles) -> None:
        self._particles = particles
        self._open: dict[Claim, None] = {}  # a set that keeps its order
        self._ordered = np.zeros(particles.worlds[0].outlook.shape)  # as far as it shows: served or lost

    def hear(self, shown: Board) -> None:
        if not isinstance(shown, TalkBoard):
            return
        now, sites = int(shown.clock["round"]), len(shown.sites)
        if now > 0:
            self._ordered[now - 1] = shown.shelves["served"][:-1] + shown.shelves["lost"][:-1]
        for claim in [each for each in self._open if each.last + (not each.is_outage) <= now]:
            del self._open[claim]
            self._check(claim, shown)
        heard = shown.heard[now % PAGES, : shown.heard_counts[now % PAGES]]
        notice = int(shown.talk_rules["notice_rounds"])
        if shown.talk_rules["messages_on"] and shown.talks["turn"] == shown.rules["forecast_rounds"] == 0:
            # Without forecasts a candid site tells of any order, so its silence claims that none comes.
            for site in np.setdiff1d(range(sites), heard["sender"][heard["topic"] == Topic.DEMAND]).tolist():
                for sku in range(len(shown.skus)):
                    self._open[Claim(site, sku, False, 0, now + 1, now + notice)] = None
        for message in heard:
            site, sku, topic, amount = message[["sender", "sku", "topic", "amount"]].item()
            is_outage = topic == Topic.OUTAGE
            last = now + (int(amount) if is_outage else notice)
            if site < sites and is_statement(message) and topic >= Topic.DEMAND and last > now:
                self._open[Claim(site, sku, is_outage, amount, now + 1, last)] = None

    def _check(self, claim: Claim, shown: Board) -> None:
        is_blurred = claim.is_outage or self._particles.can_wait[claim.sku]
        if claim.is_outage:
            holds = shown.sites["supplier_down"][claim.site]
        else:
            seen = self._ordered[claim.first : claim.last + 1, claim.site, claim.sku].sum()
            holds = abs(claim.amount - seen) <= (3 + 0.3 * seen if is_blurred else 1)
        candour = self._particles.tables.manners["candour"][:, claim.site]
        luck = LUCKY_LIE if claim.amount else LUCKY_SILENCE
        chance = luck + candour * (1 - (BAD_LUCK if is_blurred else SURPRISE) - luck)
        self._particles.weights[:, claim.site] *= chance if holds else 1 - chance

    def believed(self, world: Any, rng: np.random.Generator) -> list[Claim]:
        """Those of the open claims that are true in this world."""
        return [each for each in self._open if rng.random() < world.manners["candour"][each.site]]
