"""What the talks add to the start and the end of a turn and of a round."""

from supplymind.compiled.functions import large_rule, rule
from supplymind.compiled.random import unit
from supplymind.game.rules.codes import NOBODY, Kind, Phase, Status
from supplymind.game.rules.proposals import is_request_to_give
from supplymind.game.rules.scripts import script_answer
from supplymind.game.talks import alliances, haggling, messages, speech
from supplymind.game.talks.proposing import is_last_turn, start_turn
from supplymind.game.talks.state import PAGES, TalkWorld, talk_board_of


@large_rule
def script_openings(world: TalkWorld) -> None:
    """After the usual scripts have drafted their reports, offers and requests."""
    for site in range(world.rules["warehouses"]):
        messages.roll_for(world, messages.PUBLISHING, site)
        other, luck = speech.get_tip(world, site), unit(world.dice)
        if world.talk_rules["pools_on"]:
            alliances.script_motion(world, site, luck)
        if world.talk_rules["messages_on"]:
            speech.script_news(world, site, other)
            speech.keep_vows(world, site)
        if world.sites[site]["coalition"] != NOBODY and world.coalition_terms[site]["closed"]:
            for draft in world.drafts[site]:
                draft["offer"], draft["ask"] = 0, 0.0


@rule
def script_answer_in_talks(world: TalkWorld, index: int) -> None:
    entry, appraisal = world.entries[index], world.appraisals[index]
    appraisal["worth"], appraisal["reservation"], appraisal["counter_taken"] = 0.0, 0.0, False
    if entry["status"] != Status.PENDING:
        return
    if is_request_to_give(entry):
        haggling.script_bargain(world, index)
    elif entry["kind"] == Kind.INVITATION and world.talk_rules["pools_on"]:
        world.answers[index]["reason"] = alliances.script_invitation(world, index)
    else:
        script_answer(world, index)


@rule
def script_replies(world: TalkWorld) -> None:
    """What goes with the answers: messages, and whether a site leaves its pool."""
    for site in range(world.rules["warehouses"]):
        if world.talk_rules["pools_on"] and is_last_turn(world):
            world.minds[site]["leaving"] = alliances.wants_out(world, site)
        if world.talk_rules["messages_on"]:
            speech.script_replies(world, site)


@rule
def start_next_turn(world: TalkWorld) -> None:
    world.talks["turn"] += 1
    world.clock["agreed"], world.clock["phase"] = world.clock["entries"], Phase.PROPOSE
    start_turn(talk_board_of(world))


@rule
def account_talks(world: TalkWorld) -> None:
    world.terms["transfer_cost"] += world.talk_rules["turn_cost"] * world.talks["turn"]
    for holder in range(world.rules["warehouses"] + 1):
        voice = world.voices[holder]
        world.utilities[holder]["last"] -= world.rules["invalid_action_penalty"] * voice["illegal"]
        voice["illegal"] = 0


@rule
def clear_talks(world: TalkWorld) -> None:
    """For the round that begins."""
    talks, page = world.talks, world.clock["round"] % PAGES
    talks["turns_taken"], talks["keep_talking"] = talks["turn"] + 1, False
    talks["turn"] = talks["saying"] = world.clock["agreed"] = 0
    world.log_counts[page] = world.heard_counts[page] = world.hearing["listened"] = 0
    for site in range(world.rules["warehouses"]):
        negotiation = world.negotiations[site]
        negotiation["refusals"], negotiation["concessions"], negotiation["inducement"] = 0, 0, 0.0
        world.motions[site]["rounds"] = world.drafted_motions[site]["rounds"] = 0
        world.standings[site]["walked_out"] = False
