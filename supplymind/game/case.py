"""One case on the compiled engine, with typed views for every seat."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from supplymind.game.conduct import Conduct
from supplymind.game.engine import play
from supplymind.game.mechanisms.market import as_data
from supplymind.game.mechanisms.running import Running, parse_extras
from supplymind.game.phases import phases_of
from supplymind.game.rendering import text
from supplymind.game.rules.codes import AT_PROPOSAL, TERMS, Phase
from supplymind.game.rules.state import World
from supplymind.game.scenario import DEPOT, ORCHESTRATOR, Scenario
from supplymind.game.talks.state import TalkWorld
from supplymind.game.views import acting, observing, typed, typed_actions
from supplymind.game.views.messages import Transcript, as_said, page_of
from supplymind.game.views.public_rules import RulesBySeat
from supplymind.game.windows import network_of_case
from supplymind.harness.core import environment
from supplymind.harness.core.models import Action, View, parse_action
from supplymind.harness.errors import ActionError, unknown

_ACTIONS: dict[str, type[Action]] = {ORCHESTRATOR: typed_actions.Proposal, DEPOT: typed_actions.DepotAction}


class Game(environment.SharedGame):
    """`stops` holds the phases at which it waits for actions; the scripts play the others."""

    scenario: Scenario
    mechanisms: Running | None = None

    def __init__(
        self, scenario: Scenario, case_seed: int, stops: int = AT_PROPOSAL, world: World | None = None
    ) -> None:
        """With a `world`, which a batch plays, it only gives typed views of that."""
        super().__init__(scenario, case_seed)
        self.network = network_of_case(scenario, case_seed)
        self.world = world or self.network.new_world(acting.SPARE_ENTRIES)
        self.stops = stops | AT_PROPOSAL
        self.wording: observing.Wording = {}
        self.transcript, self._rules = Transcript(), RulesBySeat()
        self.transcript.voice = scenario.messages.voice
        self.given: dict[str, set[str]] = {}  # by partner: the fields that were not left to its script
        self.beliefs: dict[tuple[int, int], Any] = {}  # the latest that were stated, by round and turn
        self.judge = Conduct(self.network)
        if scenario.mechanisms:
            self.mechanisms = Running(self.network, self.world, case_seed)
            self.mechanisms.play_until(self.world, self.wording, self.stops)
        elif world is None:
            play(self.world, self.stops, True, np.uint64(case_seed))

    @classmethod
    def waiting_for(cls, scenario: Scenario, case_seed: int, seats: Collection[str]) -> Self:
        return cls(scenario, case_seed, phases_of(*seats))

    def wait_for(self, seats: Collection[str]) -> None:
        self.stops = phases_of(ORCHESTRATOR, *seats)

    @property
    def phase(self) -> int:
        return int(self.world.clock["phase"])

    @property
    def round(self) -> int:
        return int(self.world.clock["round"])

    @property
    def turn(self) -> int:
        """Within the round, from 0."""
        return int(self.world.talks["turn"]) if isinstance(self.world, TalkWorld) else 0

    @property
    def done(self) -> bool:
        return int(self.world.clock["phase"]) == _OVER

    def personality_policies(self) -> dict[str, str]:
        policies = [personality.policy for personality in self.scenario.personalities.values()]
        drawn = zip(self.network.warehouses, self.world.characters["personality"].tolist(), strict=True)
        return {site: policy for site, index in drawn if (policy := policies[index])}

    def acts(self, agent: str) -> bool:
        return bool(phases_of(agent) >> self.phase & 1)

    def holder(self, agent: str) -> int:
        return len(self.network.warehouses) if agent == DEPOT else self.network.site_index[agent]

    def observe(self) -> typed.Observation:
        return self.observe_as(ORCHESTRATOR)

    def observe_as(self, agent: str) -> Any:
        network, world = self.network, self.world
        added = self.mechanisms and self.mechanisms.shown_to(agent, world, self.wording)
        parts = network, world, self.wording, self.transcript, self._rules.of(agent, network, world)
        if agent == ORCHESTRATOR:
            seen: View = observing.observe_orchestrator(*parts)
        else:
            seen = observing.observe_partner(*parts, self.holder(agent))
        return seen.model_copy(update=added) if added else seen

    def check(self, agent: str, action: object) -> acting.Write:
        parsed: Any = parse_action(_ACTIONS.get(agent, typed_actions.WarehouseAction), action)
        if not self.acts(agent):
            return lambda: None
        if agent == ORCHESTRATOR:
            return self._check_proposal(parsed)
        fill = acting.check_partner_action(
            self.network, self.world, self.transcript, self.holder(agent), parsed
        )

        def write() -> None:
            fill()
            self.given[agent] = {name for name, value in parsed if value is not None}

        return self._with_extras(write, agent, parsed.extras)

    def _check_proposal(self, proposal: typed_actions.Proposal) -> acting.Write:
        most = self.network.most_legal_entries + acting.SPARE_ENTRIES
        rows = acting.ProposalRows(self.network, self.world, proposal, most)
        for site in proposal.beliefs or ():
            if site not in self.network.site_index:
                raise ActionError(
                    f"malformed action: beliefs: {unknown('warehouse', site, self.network.warehouses)}"
                )

        def write() -> None:
            if proposal.beliefs:
                self.beliefs = {(self.round, self.turn): proposal.beliefs}
                self.judge.believe(proposal.beliefs)
            rows.write(self.transcript)
            self._reword(rows.wording)

        return self._with_extras(write, ORCHESTRATOR, proposal.extras)

    def _with_extras(self, write: acting.Write, agent: str, extras: dict[str, Any]) -> acting.Write:
        if extras:
            parse_extras(self.scenario.mechanisms, agent, extras)
        if (mechanisms := self.mechanisms) is None:
            return write
        extras = as_data(extras)

        def write_both() -> None:
            write()
            mechanisms.written[agent] = extras

        return write_both

    def _reword(self, wording: observing.Wording) -> None:
        """Keeps that of the round's earlier turns."""
        if self.turn:
            first = self.world.clock["agreed"]
            wording = {row: words for row, words in self.wording.items() if row < first} | dict(wording)
        self.wording = wording

    def clear_proposal(self) -> None:
        """Before an array action is decoded, or none is."""
        self.world.clock["entries"] = self.world.clock["agreed"]
        self._reword({})

    def partner_action(self, agent: str) -> Action:
        """What a warehouse's or the depot's buffers hold for this phase."""
        action = acting.read_partner_action(self.network, self.world, self.transcript, self.holder(agent))
        if self.mechanisms:
            action.extras = self.mechanisms.written.get(agent, {})
        return action

    def advance(self) -> None:
        withdrawn = self.mechanisms.ledger.withdrawn if self.mechanisms else {}
        self.judge.before_phase(self.world, self.stops, withdrawn)
        if self.mechanisms:
            self.mechanisms.play_until(self.world, self.wording, self.stops)
        else:
            play(self.world, self.stops, False, _NO_SEED)
        self.judge.after_phase(self.world, self.stops)

    def step(self, action: typed_actions.Proposal) -> tuple[float, dict[str, Any]]:
        self._check_proposal(action)()
        self.advance()
        return (0.0, {}) if self.turn else self.payoff(ORCHESTRATOR)

    def payoff(self, agent: str) -> tuple[float, dict[str, Any]]:
        if agent != ORCHESTRATOR:
            closing = {"local_utilities": self.total_utilities()} if self.done else {}
            return float(self.world.utilities[self.holder(agent)]["last"]), closing
        info: dict[str, Any] = {"terms": dict(zip(TERMS, self.world.terms.item(), strict=True))}
        if self.done:
            info["local_utilities"] = self.total_utilities()
        return float(self.world.clock["welfare"]), info

    def total_utilities(self) -> dict[str, float]:
        """Privileged until the end: a warehouse's utility gives its orders away."""
        partners = dict(zip(self.network.holders, self.world.utilities["total"].tolist(), strict=True))
        partners[ORCHESTRATOR] = float(self.world.clock["total_welfare"])
        return {agent: partners[agent] for agent in self.network.agents}

    def metrics(self) -> dict[str, float]:
        records, clock = self.world.records, self.world.clock
        served, lost, asked, accepted = (
            int(records[name].sum()) for name in ("served", "lost", "asked", "accepted")
        )
        return {
            "fill_rate": served / (served + lost) if served + lost else 1.0,
            "acceptance_rate": accepted / asked if asked else float("nan"),
            "illegal_entries": float(clock["illegal_entries"]),
            "compensation_paid": float(clock["spent"]),
            **dict(zip(TERMS, self.world.totals.item(), strict=True)),
            **(_talk_metrics(self.world) if isinstance(self.world, TalkWorld) else {}),
        }

    def conduct(self, seat: str, unscripted: Collection[str]) -> dict[str, float]:
        number = len(self.network.holders) if seat == ORCHESTRATOR else self.holder(seat)
        return self.judge.scores(number, self.scenario.rounds, unscripted)

    def narrate(self) -> list[str]:
        return text.narrate(self.observe(), [typed.Said(**said) for said in self.heard()])

    def heard(self) -> list[dict[str, Any]]:
        """The orchestrator's messages, sent and got: this round's so far, or at its start the last one's."""
        if not isinstance(world := self.world, TalkWorld):
            return []
        then = self.round - (self.turn == 0)
        rows = page_of(world.heard, world.heard_counts, then).tolist()
        return [as_said(self.network, world, self.transcript, then, row) | {"kept": None} for row in rows]

    def render_text(self) -> str:
        return text.as_text(self.observe())

    def render_image(self) -> NDArray[np.uint8]:
        from supplymind.game.rendering.picture import as_image

        return as_image(self.network, self.observe())


def _talk_metrics(world: TalkWorld) -> dict[str, float]:
    """Promises count at their face value."""
    return {f"promises_{verdict}": float(world.standings[verdict].sum()) for verdict in ("kept", "broken")}


_NO_SEED = np.uint64(0)
_OVER = int(Phase.OVER)  # asked at every step, and an enum's member is slow to reach
