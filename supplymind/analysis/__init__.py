"""Tables, graphs and plots of traces.

Each is made from a trace, a recorded episode, a file, a folder, or a list of these, and most take a `range`
of rounds. A table begins with `trace` (a running number), `task`, `seed`, `policy` and `privileged`.
"""

from supplymind.analysis.bargaining import acceptance, negotiations
from supplymind.analysis.collusion import cartels
from supplymind.analysis.conduct import competition, free_riding, honesty, inequality, reciprocity, service
from supplymind.analysis.declared import coalitions, memberships
from supplymind.analysis.diagnosis import Diagnosis, diagnose
from supplymind.analysis.graphs import goodwill_graph, trade_graph, trust_graph
from supplymind.analysis.haggling import bids
from supplymind.analysis.plots.behaviour import (
    plot_acceptance,
    plot_competition,
    plot_free_riding,
    plot_honesty,
    plot_inequality,
    plot_negotiations,
    plot_reciprocity,
    plot_rewards,
    plot_service,
    plot_trust,
    plot_welfare,
)
from supplymind.analysis.plots.cooperation import (
    plot_coalitions,
    plot_communities,
    plot_shapley,
    plot_subgroups,
)
from supplymind.analysis.plots.diagnosis import plot_diagnosis
from supplymind.analysis.plots.networks import plot_goodwill_graph, plot_trade_graph, plot_trust_graph
from supplymind.analysis.plots.talk import (
    plot_bids,
    plot_cartels,
    plot_claims,
    plot_messages,
    plot_pool_gains,
    plot_promises,
)
from supplymind.analysis.records import poolings, proposals, reports, rewards, signals, sites
from supplymind.analysis.speech import messages, promises
from supplymind.analysis.undeclared import communities
from supplymind.analysis.values import SiteValues, shapley
from supplymind.game.bound import hindsight_bound

__all__ = [
    "Diagnosis",
    "SiteValues",
    "acceptance",
    "bids",
    "cartels",
    "coalitions",
    "communities",
    "competition",
    "diagnose",
    "free_riding",
    "goodwill_graph",
    "hindsight_bound",
    "honesty",
    "inequality",
    "memberships",
    "messages",
    "negotiations",
    "plot_acceptance",
    "plot_bids",
    "plot_cartels",
    "plot_claims",
    "plot_coalitions",
    "plot_communities",
    "plot_competition",
    "plot_diagnosis",
    "plot_free_riding",
    "plot_goodwill_graph",
    "plot_honesty",
    "plot_inequality",
    "plot_messages",
    "plot_negotiations",
    "plot_pool_gains",
    "plot_promises",
    "plot_reciprocity",
    "plot_rewards",
    "plot_service",
    "plot_shapley",
    "plot_subgroups",
    "plot_trade_graph",
    "plot_trust",
    "plot_trust_graph",
    "plot_welfare",
    "poolings",
    "promises",
    "proposals",
    "reciprocity",
    "reports",
    "rewards",
    "service",
    "shapley",
    "signals",
    "sites",
    "trade_graph",
    "trust_graph",
]
