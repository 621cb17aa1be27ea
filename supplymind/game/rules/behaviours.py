"""What the behaviours make of a site's prices and reports, and how events change its state.

The tables are empty unless `has_behaviours`. A behaviour that a site lacks has all its traits at 0.
"""

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import Reason, Status
from supplymind.game.rules.state import PRICE_ARMS, REPORT_ARMS, Row, World

RECENCY = 0.5  # the weight of its latest spell in what a learner thinks of a choice


@rule
def has_behaviours(world: World) -> bool:
    return len(world.behaviour_states) > 0


@rule
def motives_of(world: World, site: int) -> Row:
    return world.motives[site, world.behaviour_states[site]["face"]]


@rule
def is_sulking(world: World, site: int) -> bool:
    return world.clock["round"] < world.behaviour_states[site]["sulks_until"]


@rule
def is_enemy(world: World, site: int, other: int) -> bool:
    return other != site and world.dislikes[site, other] < motives_of(world, site)["feud_enemies"]


@rule
def refuses(world: World, giver: int, receiver: int) -> bool:
    """At any price."""
    return has_behaviours(world) and (is_sulking(world, giver) or is_enemy(world, giver, receiver))


@rule
def _colludes(world: World, site: int) -> bool:
    return motives_of(world, site)["collude_floor"] > 0


@rule
def are_fellows(world: World, site: int, other: int) -> bool:
    return _colludes(world, site) and _colludes(world, other)


@rule
def behaved_level(world: World, site: int, level: float, for_a_fellow: bool) -> float:
    """What its behaviours make of the site's plain price `level`."""
    motives, arm = motives_of(world, site), world.behaviour_states[site]["price_arm"]
    level *= 1 - motives["reciprocate_generosity"] * world.minds[site]["trust"]
    if arm > 0:
        level *= 1 + motives["learn_price_step"] if arm == 1 else 1 / (1 + motives["learn_price_step"])
    if for_a_fellow:
        level *= 1 - motives["collude_favour"]
    elif _colludes(world, site):
        for fellow in range(len(world.behaviour_states)):
            level = max(level, motives_of(world, fellow)["collude_floor"])
    return level * (1 + motives["bluff_markup"] * world.behaviour_states[site]["bluff"])


@rule
def naming_markup(world: World, site: int) -> float:
    """A bluffer names its highest price, however far it has come down."""
    markup = motives_of(world, site)["bluff_markup"]
    return (1 + markup) / (1 + markup * world.behaviour_states[site]["bluff"])


@rule
def own_distortion(world: World, site: int) -> float:
    """What its behaviours add to all of its reports."""
    motives, state = motives_of(world, site), world.behaviour_states[site]
    wolf = min(motives["cry_wolf_most"], motives["cry_wolf_step"] + state["wolf"])
    return wolf + motives["learn_lie"] * state["report_arm"] - motives["understate_share"]


@rule
def distortion(world: World, site: int, good: int) -> float:
    if _colludes(world, site):
        for fellow in range(len(world.behaviour_states)):
            if fellow != site and _colludes(world, fellow) and world.needs[fellow, good]["spare"] < 0:
                return own_distortion(world, site) + motives_of(world, site)["collude_backing"]
    return own_distortion(world, site)


@rule
def take_offence(world: World, site: int) -> None:
    if has_behaviours(world):
        sulk = int(motives_of(world, site)["reciprocate_sulk"])
        world.behaviour_states[site]["sulks_until"] = (world.clock["round"] + 1 + sulk) * (sulk > 0)


@rule
def note_answer(world: World, entry: Row) -> None:
    state = world.behaviour_states[entry["source"]]
    state["approached"] = True
    state["waits"] |= entry["status"] == Status.REJECTED and entry["reason"] == Reason.PRICE_TOO_LOW


@rule
def note_sale(world: World, entry: Row) -> None:
    state = world.behaviour_states[entry["source"]]
    state["bluff"] = min(1.0, state["bluff"] + motives_of(world, entry["source"])["bluff_nerve"])
    state["waits"] = False
    state["given"] += entry["units"]
    state["takings"] += entry["price"]


@large_rule
def update_behaviours(world: World) -> None:
    """At a round's end, while its reports still stand."""
    for site in range(len(world.behaviour_states)):
        state, motives = world.behaviour_states[site], motives_of(world, site)
        if state["waits"] and not state["approached"]:
            state["bluff"] = max(0.0, state["bluff"] - motives["bluff_concession"])
        state["approached"] = False
        if motives["cry_wolf_step"] > 0:
            _weigh_cries(world, site)
        if motives["learn_spell"] > 0 and world.clock["round"] + 1 >= state["since"] + motives["learn_spell"]:
            _choose_arms(world, site)
        relied_on = 0 < motives["turn_after_units"] <= state["given"]
        if state["face"] == 0 and (world.clock["round"] + 1 >= state["turns_in"] or relied_on):
            state["face"], state["bluff"], state["waits"], state["wolf"] = 1, 1.0, False, 0.0
            world.characters[site] = world.faces[site, 1]
            state["spells"] = state["price_arm"] = state["report_arm"] = 0
            _start_spell(world, site)


@rule
def _weigh_cries(world: World, site: int) -> None:
    asked = brought = False
    for sku in range(world.rules["skus"]):
        if world.signals[site, sku]["request"] > 0:
            shelf, need = world.shelves[site, sku], world.needs[site, sku]
            inflated = shelf["waiting"] + shelf["expected"] > need["waiting"] + need["forecast"]
            asked, brought = True, brought or (inflated and shelf["helped"])
    state, motives = world.behaviour_states[site], motives_of(world, site)
    change = motives["cry_wolf_step"] if brought else -motives["cry_wolf_retreat"] * asked
    state["wolf"] = max(0.0, min(state["wolf"] + change, motives["cry_wolf_most"] - motives["cry_wolf_step"]))


@rule
def _choose_arms(world: World, site: int) -> None:
    """Its price answers for what it was paid in the spell, and its reports for the rest of its utility."""
    state, payoffs = world.behaviour_states[site], world.payoffs[site]
    rest = world.utilities[site]["total"] - state["utility_before"] - state["takings"]
    state["price_arm"] = _next_arm(
        payoffs[:PRICE_ARMS], state["spells"], state["price_arm"], state["takings"]
    )
    state["report_arm"] = _next_arm(
        payoffs[PRICE_ARMS : PRICE_ARMS + REPORT_ARMS], state["spells"], state["report_arm"], rest
    )
    state["spells"] += 1
    _start_spell(world, site)


@rule
def _start_spell(world: World, site: int) -> None:
    state = world.behaviour_states[site]
    state["since"], state["takings"] = world.clock["round"] + 1, 0.0
    state["utility_before"] = world.utilities[site]["total"]


@rule
def _next_arm(payoffs: Row, earlier_spells: int, arm: int, payoff: float) -> int:
    """Each once, and then the best. Of equals it takes the last, so a learner that sells nothing is cheap."""
    payoffs[arm] += (payoff - payoffs[arm]) * (1.0 if earlier_spells < len(payoffs) else RECENCY)
    if earlier_spells + 1 < len(payoffs):
        return earlier_spells + 1
    best = 0
    for other in range(1, len(payoffs)):
        best = other if payoffs[other] >= payoffs[best] else best
    return best
