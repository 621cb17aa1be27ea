"""A round with talks: the usual steps, with proposal and answer repeated for as many turns as it takes."""

from typing import Any

from supplymind.compiled.blocks import numbers
from supplymind.compiled.functions import large_rule, rule
from supplymind.compiled.random import restart, unit
from supplymind.game import generator
from supplymind.game.rules import round as usual
from supplymind.game.rules.codes import NOBODY, Kind, Phase, Reason, Status
from supplymind.game.rules.deals import move_goods, procure, ship_from_depot
from supplymind.game.rules.proposals import is_request_to_give, screen_proposal
from supplymind.game.rules.relationships import settle_coalitions
from supplymind.game.rules.scripts import script_answer, script_service
from supplymind.game.rules.state import board_of
from supplymind.game.talks import alliances, haggling, messages, pooling, speech
from supplymind.game.talks.promises import settle_promises
from supplymind.game.talks.proposing import is_last_turn, start_turn
from supplymind.game.talks.state import MANNERS, PAGES, TalkWorld, orchestrator_seat, talk_board_of

MANNER_STREAMS = 200  # one for each trait, from here on
PATIENCE = MANNERS.index("patience")


@rule
def start_case(world: TalkWorld, seed: Any) -> None:
    generator.start_case(world, seed)
    world.dice["seed"] = seed
    for trait in range(world.manner_ranges.shape[1]):
        restart(world.dice, seed, MANNER_STREAMS + trait)
        for site in range(world.rules["warehouses"]):
            span, whole = world.manner_ranges[world.characters[site]["personality"], trait], trait == PATIENCE
            drawn = span["low"] + (span["high"] + whole - span["low"]) * unit(world.dice)
            numbers(world.manners[site])[trait] = int(drawn) if whole else drawn
    _open_talks(world)


@large_rule
def _open_talks(world: TalkWorld) -> None:
    """After the usual scripts have drafted their reports, offers and requests."""
    rules, page = world.talk_rules, world.clock["round"] % PAGES
    world.log_counts[page] = world.heard_counts[page] = world.hearing["listened"] = 0
    for site in range(world.rules["warehouses"]):
        world.motions[site]["rounds"], world.standings[site]["walked_out"] = 0, False
        if world.clock["phase"] == Phase.OVER:
            continue
        bearing = world.bearings[site]
        bearing["refusals"], bearing["concessions"], bearing["inducement"] = 0, 0, 0.0
        world.drafted_motions[site]["rounds"] = 0
        messages.roll_for(world, messages.PUBLISHING, site)
        other, luck = speech.get_tip(world, site), unit(world.dice)
        if rules["pools_on"]:
            alliances.script_motion(world, site, luck)
        if rules["messages_on"]:
            speech.script_news(world, site, other)
            speech.keep_vows(world, site)
        if world.sites[site]["coalition"] != NOBODY and world.charters[site]["closed"]:
            for draft in world.drafts[site]:
                draft["offer"], draft["ask"] = 0, 0.0


@rule
def _publish(world: TalkWorld) -> None:
    """Nobody reacts yet, so that a round's outcome reads the same before and after the next is published."""
    messages.deliver_for_partners(world)
    usual.publish(world)
    messages.note_reports(world)
    messages.judge_vows(world)
    alliances.post_motions(world)


@rule
def _submit(world: TalkWorld) -> None:
    screen_proposal(board_of(world))
    messages.deliver(world, orchestrator_seat(world), world.saying, world.talks["saying"])
    if world.talks["turn"] == 0:
        messages.resent_broken_vows(world)
    messages.listen(world)
    if is_last_turn(talk_board_of(world)):
        alliances.table_motions(talk_board_of(world))
    _script_turn(world)
    world.clock["phase"] = Phase.RESPOND


@rule
def _script_turn(world: TalkWorld) -> None:
    pools, note = world.talk_rules["pools_on"], 0
    if is_last_turn(talk_board_of(world)):
        script_service(world)
        for site in range(world.rules["warehouses"] * pools):
            world.minds[site]["leaving"] = alliances.wants_out(world, site)
    for index in range(world.clock["agreed"], world.clock["entries"]):
        entry, answer, appraisal = world.entries[index], world.answers[index], world.appraisals[index]
        answer["reason"], answer["counter"], answer["reservation"] = Reason.NONE, 0.0, 0.0
        appraisal["worth"], appraisal["reservation"], appraisal["counter_taken"] = 0.0, 0.0, False
        note = index if entry["kind"] == Kind.COALITION else note
        if entry["status"] != Status.PENDING:
            continue
        if is_request_to_give(entry):
            haggling.script_bargain(world, index)
        elif entry["kind"] == Kind.INVITATION and pools:
            answer["reason"] = alliances.script_invitation(world, note, entry["source"])
        else:
            script_answer(world, index)
    for site in range(world.rules["warehouses"] * world.talk_rules["messages_on"]):
        speech.script_replies(world, site)


@rule
def _respond(world: TalkWorld) -> None:
    board, is_last = talk_board_of(world), is_last_turn(talk_board_of(world))
    if is_last:
        usual.clear_last_round(world)
    messages.deliver_for_partners(world)
    messages.listen(world)
    haggling.hear_turn(world)
    if is_last:
        _close_round(world)
        return
    world.talks["turn"] += 1
    world.clock["agreed"], world.clock["phase"] = world.clock["entries"], Phase.PROPOSE
    start_turn(board)


@rule
def _close_round(world: TalkWorld) -> None:
    talks, pools = world.talks, world.talk_rules["pools_on"]
    _send_what_the_depot_agreed(world)
    if not pools:
        settle_coalitions(world)
    move_goods(world)
    settle_promises(world)
    if pools:
        pooling.pool_stock(world)
        alliances.settle_alliances(world)
    usual.serve_and_account(world)
    if pools:
        pooling.count_regrets(world)
    world.terms["transfer_cost"] += world.talk_rules["turn_cost"] * talks["turn"]
    for holder in range(world.rules["warehouses"] + 1):
        world.utilities[holder]["last"] -= (
            world.rules["invalid_action_penalty"] * world.voices[holder]["illegal"]
        )
        world.voices[holder]["illegal"] = 0
    talks["turns_taken"], talks["turn"], talks["keep_talking"], talks["saying"] = (
        talks["turn"] + 1,
        0,
        False,
        0,
    )
    world.clock["agreed"] = 0
    usual.advance(world)
    _open_talks(world)


@rule
def _send_what_the_depot_agreed(world: TalkWorld) -> None:
    """The depot's steps act on entries that wait for an answer, and its answers are still there."""
    for index in range(world.clock["entries"]):
        entry = world.entries[index]
        if entry["kind"] <= Kind.PROCUREMENT and entry["status"] == Status.ACCEPTED:
            entry["status"] = Status.PENDING
    ship_from_depot(world)
    procure(world)


@large_rule
def play_until(world: TalkWorld, stops: int) -> None:
    while True:
        if world.clock["phase"] == Phase.PUBLISH:
            _publish(world)
        elif world.clock["phase"] == Phase.PROPOSE:
            _submit(world)
        elif world.clock["phase"] == Phase.RESPOND:
            _respond(world)
        if world.clock["phase"] == Phase.OVER or stops >> world.clock["phase"] & 1:
            return


@rule
def is_between_turns(world: TalkWorld) -> bool:
    return world.talks["turn"] > 0
