"""What the search adds in a world with talks: whom to bring together, and how to finance each deal."""

from supplymind.compiled.functions import large_rule
from supplymind.compiled.random import integer, unit
from supplymind.game.reference.haggling import CASH, HELP, PAYMENT, SPLITS
from supplymind.game.reference.plans import BEST, TRIAL, Search
from supplymind.game.reference.trials import copy_rounds, try_plan, watch_best_plan
from supplymind.game.rules.codes import Kind
from supplymind.game.rules.state import Row
from supplymind.game.talks.state import TalkWorld

MOST_GUEST_LISTS = 128  # tried for each coalition of the first plan


@large_rule
def start_with_coalitions(world: TalkWorld, search: Search) -> None:
    """One after another, each the best of its guest lists. Later changes to them would upset every deal."""
    progress = search.progress
    longest = world.rules["longest_coalition"]
    lists = 1 << world.rules["warehouses"]
    progress["payoff"], progress["money_weight"] = progress["end"], 0.0
    for now in range(
        progress["start"], (progress["end"] - 2) * world.talk_rules["pools_on"], (longest + 1) // 2
    ):
        place = search.counts[BEST, now]
        progress["first"] = progress["last"] = now
        for attempt in range(min(lists, MOST_GUEST_LISTS) * (place < search.actions.shape[2])):
            action, search.counts[TRIAL, now] = search.actions[TRIAL, now, place], place + 1
            action["kind"], action["units"], action["pay"] = Kind.COALITION, longest, 0
            action["terms"] = attempt if lists <= MOST_GUEST_LISTS else integer(progress, 0, lists - 1)
            if try_plan(world, search) > 1e-9:
                copy_rounds(search, TRIAL, BEST)
                watch_best_plan(world, search, now)
            copy_rounds(search, BEST, TRIAL)


@large_rule
def choose_terms(world: TalkWorld, search: Search, action: Row, now: int) -> None:
    """A new coalition is much like the plan's last."""
    progress, luck, sites = search.progress, unit(search.progress), world.rules["warehouses"]
    if action["kind"] != Kind.COALITION:
        action["terms"] = HELP if luck < 0.65 else CASH if luck < 0.95 else PAYMENT
        return
    guests = (1 << sites) - 1
    for then in range(progress["start"], now + 1):
        for other in search.actions[BEST, then, : search.counts[BEST, then]]:
            guests = other["terms"] if other["kind"] == Kind.COALITION else guests
    for site in range(sites):
        guests ^= (unit(progress) * sites < 1) << site
    action["terms"], action["pay"] = guests, integer(progress, 0, 2 * len(SPLITS) - 1)
