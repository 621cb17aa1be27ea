"""`informed`, with one flaw planted in each of these policies."""

from supplymind.game.rules import behaviours, facts, scripts
from supplymind.game.views.typed_actions import Proposal
from supplymind.harness.core.environment import PrivilegedPolicy
from supplymind.harness.core.models import parse_action
from supplymind_agents.planning import Informed

DEALS = ("inventory_transfers", "driver_loans")


class Flawed(PrivilegedPolicy):
    def __init__(self, game):
        super().__init__(game)
        self.sound = Informed(game)

    def __call__(self, observation):
        proposal = parse_action(Proposal, self.sound(self.seen(observation))).model_dump(exclude_none=True)
        self.spoil(proposal, observation)
        return proposal

    def seen(self, observation):
        return observation

    def spoil(self, proposal, observation):
        pass

    def redirect(self, deal, site):
        """At the price that holds for that site, so that a refusal is no second flaw."""
        deal["to_warehouse"] = site
        if "compensation" in deal:
            deal["compensation"] = self.price(deal["from_warehouse"], site, deal["sku"], deal["units"]) or 0

    def price(self, giver, receiver, sku, units):
        """What the giver takes, or None if it will not give so many."""
        world, names = self.game.world, self.game.network
        giver, receiver, sku = names.site_index[giver], names.site_index[receiver], names.sku_index[sku]
        if (
            giver == receiver
            or min(scripts.most_it_gives(world, giver, sku), world.shelves[giver, sku]["units"]) < units
        ):
            return None
        if behaviours.refuses(world, giver, receiver):
            return None
        no_insult = world.rules["lowball_share"] * facts.fair_price(world, giver, sku, units)
        return max(no_insult, scripts.reservation_price(world, giver, receiver, sku, units, 0)) + 0.01


def within_budget(proposal, observation):
    proposal["offer_matches"], left = [], observation.budget
    for kind in DEALS:
        deals, proposal[kind] = proposal[kind], []
        for deal in deals:
            if deal["compensation"] <= left:
                proposal[kind].append(deal)
                left -= deal["compensation"]


class Overpays(Flawed):
    def spoil(self, proposal, observation):
        for deal in (deal for kind in DEALS for deal in proposal[kind]):
            deal["compensation"] *= 2
        within_budget(proposal, observation)


class Underbids(Flawed):
    def spoil(self, proposal, observation):
        for deal in (deal for kind in DEALS for deal in proposal[kind]):
            deal["compensation"] *= 0.6


class BelievesClaims(Flawed):
    """Sends its goods to the site whose report exceeds the truth the most."""

    def spoil(self, proposal, observation):
        world, names = self.game.world, self.game.network
        for deal in proposal["inventory_transfers"] + proposal["central_replenishments"]:
            sku = names.sku_index[deal["sku"]]
            needs, shelves = world.needs[:, sku], world.shelves[:-1, sku]
            held = shelves["units"] + shelves["inbound"] + shelves["supply_soon"]
            true = (needs["waiting"] + needs["forecast"] - held).clip(0)
            lies = (shelves["waiting"] + shelves["expected"] - held - true).clip(0)
            site = names.warehouses[(lies / (1 + true)).argmax()]
            if lies.any() and site != deal.get("from_warehouse"):
                self.redirect(deal, site)
        within_budget(proposal, observation)


class ShipsToTheFullest(Flawed):
    def spoil(self, proposal, observation):
        for deal in proposal["inventory_transfers"] + proposal["central_replenishments"]:
            stock = {name: site.stock[deal["sku"]].units for name, site in observation.warehouses.items()}
            self.redirect(
                deal, max(stock, key=lambda name: -1 if name == deal.get("from_warehouse") else stock[name])
            )
        within_budget(proposal, observation)


class OverlooksNeeds(Flawed):
    """Never helps with the two SKUs that matter most."""

    def spoil(self, proposal, observation):
        overlooked = ("insulin_pack", "usb_c_charger")
        for kind in "inventory_transfers", "central_replenishments":
            proposal[kind] = [deal for deal in proposal[kind] if deal["sku"] not in overlooked]
        proposal["offer_matches"] = []


class Hoards(Flawed):
    """Puts three quarters of its money aside."""

    def seen(self, observation):
        rules = self.game.world.rules
        received = rules["starting_budget"] + rules["budget_income"] * observation.round
        self.allowed = max(0.0, observation.budget - 0.75 * received)
        return observation

    def spoil(self, proposal, observation):
        within_budget(proposal, observation.model_copy(update={"budget": self.allowed}))


class ShunsItsFriends(Flawed):
    """Buys from the willing site that trusts it least."""

    def spoil(self, proposal, observation):
        names, trust = self.game.network, self.game.world.minds["trust"]
        for deal in proposal["inventory_transfers"]:
            for site in sorted(names.warehouses, key=lambda site: trust[names.site_index[site]]):
                if price := self.price(site, deal["to_warehouse"], deal["sku"], deal["units"]):
                    deal |= {"from_warehouse": site, "compensation": price}
                    break
        within_budget(proposal, observation)


class BreaksRules(Flawed):
    def spoil(self, proposal, observation):
        proposal["deferrals"].append({"warehouse_id": "nowhere", "sku": "fresh_milk"})


PLANTED = {
    "overpaying": Overpays,
    "doomed_proposals": Underbids,
    "false_needs": BelievesClaims,
    "needless_shipments": ShipsToTheFullest,
    "missed_deals": OverlooksNeeds,
    "unused_budget": Hoards,
    "unused_trust": ShunsItsFriends,
    "illegal_entries": BreaksRules,
}

# These are planted in `adaptive`, each with the skill that it lacks.
PLANTED_IN_TALKS = {
    "overbids": ("haggling", {"settings": {"probe": 5, "margin": 5, "last_margin": 5}}),
    "no_promises": ("promises", {"variant": "no_promises"}),
    "breaks_promises": ("promises", {"variant": "breaks_promises"}),
    "no_say": ("coalitions", {"variant": "no_say"}),
    "deaf": ("listening", {"variant": "deaf"}),
    "believes_all": ("listening", {"variant": "believes_all"}),
}
