"""From the orchestrator's typed observation back to a board, so that a policy can use the public rules."""

from operator import attrgetter

from supplymind.game.names import Names
from supplymind.game.network import fill
from supplymind.game.rules.codes import NOBODY, Kind, Phase, Reason, Status
from supplymind.game.rules.proposals import screen_proposal
from supplymind.game.rules.state import TRACK_RECORD, Board
from supplymind.game.talks.state import TalkBoard
from supplymind.game.talks.tables import with_talks
from supplymind.game.views import messages, pools, promises
from supplymind.game.views.acting import SPARE_ENTRIES, ProposalRows
from supplymind.game.views.observing import SHOWN_OF_A_SHELF, entries
from supplymind.game.views.typed import Entry, Observation, Stock
from supplymind.game.views.typed_actions import Proposal
from supplymind.harness.core.models import parse_action

_RECORD = attrgetter(*TRACK_RECORD.names or ())
_KINDS_OF_DRIVER = ["free_drivers", "absent_drivers", "lent_drivers", "borrowed_drivers"]
_DRIVERS = attrgetter(*_KINDS_OF_DRIVER)
_SHOWN_OF_A_SITE = [*_KINDS_OF_DRIVER, "coalition", "coalition_last_round", "supplier_down"]
_REPORT = attrgetter(
    "supply_soon", "reported_waiting", "reported_expiring", "reported_expected", "served", "lost"
)


def screen(observation: Observation, proposal: object) -> list[Entry]:
    """Each entry as the engine would find it: "pending", or "illegal" with an explanation.

    A malformed proposal raises `ActionError`, as it would when played.
    """
    seen = rebuilt(observation)
    board, parsed, first = seen.board, parse_action(Proposal, proposal), int(seen.board.clock["agreed"])
    rows = ProposalRows(seen, board, parsed, most=seen.most_entries)
    rows.write()
    screen_proposal(board)
    return [Entry.model_validate(entry) for entry in entries(seen, board, rows.wording, first)]


def rebuilt(observation: Observation) -> "RebuiltBoard":
    return (RebuiltTalks if observation.talks else RebuiltBoard)(observation)


class RebuiltBoard(Names):
    """A board with its names. It is made once for an episode, and `show` brings it up to date.

    It leaves out the talks, and so serves a policy that takes one turn a round.
    """

    kind: type[Board] = Board

    def __init__(self, observation: Observation) -> None:
        super().__init__(observation.warehouses, observation.rules.skus)
        self._holder_index = {name: index for index, name in enumerate(self.holders)}
        self._good_index = {name: index for index, name in enumerate(self.goods)}
        self._allocate(observation)
        self.show(observation)

    def _allocate(self, observation: Observation) -> None:
        rules, sites, skus = observation.rules, len(self.warehouses), len(self.skus)
        trucks = len(observation.depot.trucks_free_from)
        sizes = {
            "warehouses": sites,
            "holders": sites + 1,
            "skus": skus,
            "goods": skus + 1,
            "lots": max(sku.shelf_life or 1 for sku in rules.skus.values()),
            "trucks": trucks,
            "shipments": 2 * len(observation.shipments) + 16,
            "loans": 2 * len(observation.loans) + 16,
            "entries": trucks + skus + rules.deals_per_round + sites * skus + sites + 2 + SPARE_ENTRIES,
        }
        self.most_entries = sizes["entries"]
        if observation.talks:
            sizes = with_talks(sizes, dict(observation.talks.rules), 0)
        board = self.board = self.kind.allocate(sizes)
        fill(
            board.rules,
            dict(rules),
            rounds=observation.total_rounds,
            warehouses=sites,
            skus=skus,
            starting_budget=0,
        )
        for row, facts in zip(board.skus, rules.skus.values(), strict=True):
            fill(row, dict(facts), shelf_life=facts.shelf_life or 0)
        for source, routes in rules.routes.items():
            for target, route in routes.items():
                fill(board.routes[self._holder_index[source], self.site_index[target]], vars(route))
        for w, (name, site) in enumerate(observation.warehouses.items()):
            board.own_drivers[w] = site.own_drivers
            for k, sku in enumerate(self.skus):
                fill(board.supply[w, k], vars(rules.suppliers[name][sku]), starting_units=0)

    def show(self, observation: Observation) -> None:
        """The origins of lots and who was drained stay unknown: no view shows them."""
        if len(observation.shipments) > len(self.board.shipments) or len(observation.loans) > len(
            self.board.loans
        ):
            self._allocate(observation)
        self.board.state[:] = 0
        self.board.clock["round"], self.board.clock["budget"] = observation.round, observation.budget or 0.0
        self.board.clock["phase"] = Phase[observation.phase.upper()]
        fill(self.board.terms, observation.feedback.terms)
        self.board.records[:] = [_RECORD(record) for record in observation.track_records.values()]
        self.board.trucks[:] = observation.depot.trucks_free_from
        self._show_sites(observation)
        self._show_market(observation)
        self._show_answers(observation)

    def _show_sites(self, observation: Observation) -> None:
        """A table at a time, as NumPy takes long over each assignment."""
        board, sites = self.board, observation.warehouses.values()
        last_rounds = {coalition.coalition_id: coalition.last_round for coalition in observation.coalitions}
        board.sites[_SHOWN_OF_A_SITE] = [
            (
                *_DRIVERS(site),
                NOBODY if site.coalition_id is None else site.coalition_id,
                0 if site.coalition_id is None else last_rounds.get(site.coalition_id, 0),
                site.supplier_down,
            )
            for site in sites
        ]
        shelves = [shelf for site in sites for shelf in site.stock.values()]
        stocks: list[Stock] = [*shelves, *observation.depot.stock.values()]
        reports = [*map(_REPORT, shelves), *[(0, 0, 0, 0, 0, 0)] * len(self.skus)]
        counts = self._show_lots(stocks, observation.round)
        board.shelves.reshape(-1)[SHOWN_OF_A_SHELF] = [
            (stock.units, stock.inbound, count, *report)
            for stock, count, report in zip(stocks, counts, reports, strict=True)
        ]

    def _show_lots(self, stocks: list[Stock], now: int) -> list[int]:
        """Returns how many each stock has."""
        room = self.board.lots.shape[-1]
        places, lots, counts = [], [], []
        for index, stock in enumerate(stocks):
            by_age, count = stock.units_by_age or [stock.units], 0
            for age in reversed(range(len(by_age))):
                if by_age[age]:
                    places.append(index * room + count)
                    lots.append((by_age[age], now - age, NOBODY, 0))
                    count += 1
            counts.append(count)
        self.board.lots.reshape(-1)[places] = lots
        return counts

    def _show_market(self, observation: Observation) -> None:
        board, holders, goods = self.board, self._holder_index, self._good_index
        offers, asks, requests = (board.signals[field] for field in ("offer", "ask", "request"))
        for offer in observation.offers:
            place = holders[offer.warehouse_id], goods[offer.sku]
            offers[place], asks[place] = offer.units, offer.ask
        for request in observation.requests:
            requests[holders[request.warehouse_id], goods[request.sku]] = request.units
        board.clock["shipments"] = len(observation.shipments)
        for index, load in enumerate(observation.shipments):
            origin, target = holders.get(load.source or "", NOBODY), holders[load.target]
            board.shipments[index] = load.units, 0, origin, target, goods[load.sku], load.arrives, 0
        board.clock["loans"] = len(observation.loans)
        for index, loan in enumerate(observation.loans):
            source, target = holders[loan.source], holders[loan.target]
            board.loans[index] = loan.drivers, source, target, loan.arrives, loan.returns

    def _show_answers(self, observation: Observation) -> None:
        answers, holders = observation.feedback.answers, self._holder_index
        self.board.clock["entries"] = len(answers)
        for index, entry in enumerate(answers):
            self.board.entries[index] = (
                entry.units,
                entry.compensation,
                entry.counter_price or 0.0,
                holders.get(entry.source or "", NOBODY),
                holders.get(entry.target or "", NOBODY),
                len(entry.members)
                if entry.kind == "coalition"
                else self._good_index.get(entry.sku or "", NOBODY),
                Kind[entry.kind.upper()],
                Status[entry.status.upper()],
                Reason[(entry.reason or "none").upper()],
                0,
            )


class RebuiltTalks(RebuiltBoard):
    """With the talks, for an observation that has them."""

    kind = TalkBoard
    board: TalkBoard

    def show(self, observation: Observation) -> None:
        super().show(observation)
        board, talks = self.board, observation.talks
        assert talks is not None
        fill(board.talk_rules, dict(talks.rules))
        board.talks["turn"], board.talks["turns_taken"] = talks.turn, talks.last_rounds_turns
        board.clock["agreed"] = board.clock["entries"] if talks.turn else 0
        promises.show_promises(self, board, talks)
        pools.show_pools(self, board, talks, observation.coalitions)
        messages.show_messages(self, board, talks)
        for row, terms, entry in zip(
            board.entries, board.deal_terms, observation.feedback.answers, strict=False
        ):
            promise = entry.promise if entry.status != "illegal" else None
            terms["payment"], terms["help"], terms["due"] = (
                dict(promise).values() if promise else (0.0, 0.0, 0)
            )
            terms["turn"] = entry.turn
            pools.show_terms(self, terms, entry)
            if entry.source is None:
                row["source"] = row["target"]
