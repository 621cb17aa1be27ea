"""A round, as the list of its steps. Those under a test for `TalkWorld` are compiled only for such a world.

Before each phase the scripts write their moves into the action buffers (`drafts`, `answers`, priorities),
where an open seat may overwrite them. The phases read only those, so a script has no power that a user lacks.
"""

from typing import Any

from supplymind.compiled.functions import large_rule, rule
from supplymind.game import generator
from supplymind.game.characters import draw_manners, turn_manners
from supplymind.game.rules import arrivals, deals, relationships, scripts, service
from supplymind.game.rules.behaviours import has_behaviours, update_behaviours
from supplymind.game.rules.codes import Kind, Phase, Reason, Status
from supplymind.game.rules.proposals import is_answered, is_request_to_give, screen_proposal
from supplymind.game.rules.state import World, board_of
from supplymind.game.rules.stock import receive_shipments
from supplymind.game.talks import alliances, haggling, messages, pooling, turns
from supplymind.game.talks.promises import settle_promises
from supplymind.game.talks.proposing import has_pools, is_last_turn
from supplymind.game.talks.state import TalkWorld, orchestrator_seat, talk_board_of


@large_rule
def play_until(world: World, stops: int) -> None:
    """Plays the current phase, and goes on until one whose bit is set in `stops`, or the end."""
    clock = world.clock
    while True:
        if clock["phase"] == Phase.DRAFT:
            _draft(world)
        elif clock["phase"] == Phase.PUBLISH:
            _publish(world)
        elif clock["phase"] == Phase.PROPOSE:
            _propose(world)
        elif clock["phase"] == Phase.CONSIDER:
            _consider(world)
        elif clock["phase"] == Phase.RESPOND:
            _respond(world)
        elif clock["phase"] == Phase.SERVE:
            _serve(world)
        elif clock["phase"] == Phase.CLOSE:
            _close(world)
        if clock["phase"] == Phase.OVER or stops >> clock["phase"] & 1:
            return


@rule
def open_case(world: World, seed: Any) -> None:
    generator.draw_case(world, seed)
    if isinstance(world, TalkWorld):
        draw_manners(world, seed)
        world.reputation["credibility"] = 1.0
    _open_round(world)


@rule
def start_case(world: World, seed: Any) -> None:
    """Leaves the world at its first decision, before anything is published."""
    open_case(world, seed)
    play_until(world, 1 << Phase.PUBLISH)


@large_rule
def _open_round(world: World) -> None:
    arrivals.return_drivers(world)  # 1
    receive_shipments(board_of(world))
    arrivals.receive_supplies(world)
    arrivals.receive_orders(world)
    world.clock["phase"] = Phase.DRAFT


@rule
def _draft(world: World) -> None:
    for site in range(world.rules["warehouses"]):
        arrivals.count_needs(world, site)
    for site in range(world.rules["warehouses"]):
        scripts.script_publication(world, site)
    if isinstance(world, TalkWorld):
        turns.script_openings(world)
    world.clock["phase"] = Phase.PUBLISH


@rule
def _publish(world: World) -> None:
    """Nobody reacts yet, so that a round's outcome reads the same before and after the next is published."""
    if isinstance(world, TalkWorld):
        messages.deliver_for_partners(world)
    arrivals.publish_reports(world)  # 2
    if isinstance(world, TalkWorld):
        messages.note_reports(world)
        messages.judge_vows(world)
        alliances.post_motions(world)
    world.clock["phase"] = Phase.PROPOSE


@rule
def _propose(world: World) -> None:
    screen_proposal(board_of(world))  # 3
    if isinstance(world, TalkWorld):
        messages.deliver(world, orchestrator_seat(world), world.saying, world.talks["saying"])
        if world.talks["turn"] == 0:
            messages.resent_broken_vows(world)
        messages.listen(world)
        if is_last_turn(world):
            alliances.table_motions(talk_board_of(world))
    world.clock["phase"] = Phase.CONSIDER


@rule
def _consider(world: World) -> None:
    if is_last_turn(world):
        scripts.script_service(world)
    for index in range(world.clock["agreed"], world.clock["entries"]):
        answer = world.answers[index]
        answer["reason"], answer["counter"], answer["reservation"] = Reason.NONE, 0.0, 0.0
        if isinstance(world, TalkWorld):
            turns.script_answer_in_talks(world, index)
        elif world.entries[index]["status"] == Status.PENDING:
            scripts.script_answer(world, index)
    if isinstance(world, TalkWorld):
        turns.script_replies(world)
    world.clock["phase"] = Phase.RESPOND


@rule
def _respond(world: World) -> None:
    """Answers are final in every turn, but nothing moves before the round's last."""
    if is_last_turn(world):
        service.clear_last_round(world)
    if isinstance(world, TalkWorld):
        messages.deliver_for_partners(world)
        messages.listen(world)
    _hear_answers(world)  # 4 to 6
    if isinstance(world, TalkWorld):
        haggling.wear_patience(world)
        if not is_last_turn(world):
            turns.start_next_turn(world)
            return
    deals.ship_from_depot(world)  # 7
    deals.procure(world)
    if not has_pools(world):
        relationships.settle_coalitions(world)
    deals.move_goods(world)
    if isinstance(world, TalkWorld):
        settle_promises(world)
        if has_pools(world):
            pooling.pool_stock(world)
            alliances.settle_alliances(world)
    world.clock["phase"] = Phase.SERVE


@rule
def _hear_answers(world: World) -> None:
    """An offer is binding and money is welcome, so nobody is asked. Deferrals and coalitions wait."""
    for index in range(world.clock["agreed"], world.clock["entries"]):
        entry = world.entries[index]
        if entry["status"] != Status.PENDING:
            continue
        if entry["kind"] == Kind.OFFER_MATCH or entry["kind"] == Kind.REPAYMENT:
            entry["status"] = Status.ACCEPTED
        elif is_answered(entry):
            deals.take_answer(world, index)
        if is_request_to_give(entry):
            deals.update_track_record(world, entry)
            if isinstance(world, TalkWorld):
                haggling.react_in_talks(world, index)
            else:
                relationships.react_to_answer(world, entry, world.answers[index]["reservation"])


@rule
def _serve(world: World) -> None:
    for site in range(world.rules["warehouses"]):
        service.serve_orders(world, site)  # 8
        service.lose_expired_orders(world, site)  # 9
        service.account_stockouts(world, site)  # 10
    service.account_stock(world)
    service.account_fairness(world)
    service.account_entries(world)
    if isinstance(world, TalkWorld):
        if has_pools(world):
            pooling.count_regrets(world)
        turns.account_talks(world)
    world.clock["phase"] = Phase.CLOSE


@rule
def _close(world: World) -> None:
    clock = world.clock
    service.add_up_round(world)  # 11
    if has_behaviours(world):
        update_behaviours(world)
    relationships.fade_relationships(world)
    relationships.end_coalitions(world)
    arrivals.withdraw_reports(world)
    clock["round"] += 1
    if isinstance(world, TalkWorld):
        turns.clear_talks(world)
        if world.customs["fickle"]:
            turn_manners(world)
    if clock["round"] == world.rules["rounds"]:
        clock["phase"] = Phase.OVER
    else:
        clock["budget"] += world.rules["budget_income"] * world.rules["budget_on"]
        _open_round(world)
