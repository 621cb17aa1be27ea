"""Whether coalitions are unstable enough to be a choice, and whether the analysis finds a planted cartel."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supplymind.game.scenario import ORCHESTRATOR, Scenario
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import Trace, episode_of_case

RING_SIZES = (2, 3)
FORMED, ENDED_EARLY = "coalitions formed", "coalitions that end early"
BETTER_ALONE = "episodes with a subgroup better off alone"
FOUND, FALSE_ALARM = "a planted cartel is named exactly", "false alarms without one"
OWN_MOTION = "episodes in which a site's own motion forms a coalition"
DESERTION = "episodes in which a member defects or leaves over its losses"


def with_cartel(scenario: Scenario, personalities: Mapping[str, str], ring: Sequence[str]) -> Scenario:
    """Each site keeps its personality, and those in the ring also collude, with the default traits."""
    plotters: dict[str, Any] = {}
    for name, personality in scenario.personalities.items():
        plotter = plotters[f"plotting_{name}"] = personality.model_dump(exclude_none=True) | {"collude": {}}
        if "turn" in plotter:
            plotter["turn"]["into"] = f"plotting_{plotter['turn']['into']}"
    sites = {
        site: {"personality": f"plotting_{kind}" if site in ring else kind}
        for site, kind in personalities.items()
    }
    return scenario.changed(personalities=plotters, warehouses=sites)


def alliance_figures(task: Task, case: Case) -> dict[str, float]:
    """`adaptive` plays the case as it is, and with a ring of sites that the case's seed picks."""
    from supplymind import analysis

    def played(world: Task) -> Trace:
        return episode_of_case(world, Case(case.seed, None), trace=True).play("adaptive").trace

    def named(trace: Trace) -> list[set[str]]:
        return [set(members) for members in analysis.cartels(trace).query("significant")["members"]]

    scenario: Any = task.scenario
    plain, rng = played(task), np.random.default_rng(case.seed)
    personalities = plain.header["hidden"]["personalities"]
    ring = rng.permutation(list(personalities))[: rng.choice(RING_SIZES)].tolist()
    planted = played(Task(with_cartel(scenario, personalities, ring)))
    figures = {
        FOUND: _ring_of(planted) in named(planted),
        FALSE_ALARM: any(group - _ring_of(plain) for group in named(plain)),
    }
    if not scenario.switches.pools:
        return {name: float(figure) for name, figure in figures.items()}
    outcomes = analysis.coalitions(plain)["outcome"]
    return {name: float(figure) for name, figure in figures.items()} | {
        FORMED: float((outcomes != "not_formed").sum()),
        ENDED_EARLY: float((outcomes == "dissolved").sum()),
        BETTER_ALONE: float(analysis.shapley(plain).groups["better_alone"].any()),
    }


def own_initiative(task: Task, case: Case) -> dict[str, float]:
    """What the sites do of their own accord under `adaptive`."""
    from supplymind import analysis

    members = analysis.memberships(episode_of_case(task, case, trace=True).play("adaptive").trace)
    return {
        OWN_MOTION: float((members["joined"] & (members["founder"] != ORCHESTRATOR)).any()),
        DESERTION: float(((members["outcome"] == "defected") | (members["cause"] == "losses")).any()),
    }


def _ring_of(trace: Trace) -> set[str]:
    return {site for site, traits in trace.header["hidden"]["traits"].items() if "collude_floor" in traits}


def share_ended_early(scores: Mapping[str, NDArray[np.float64]]) -> NDArray[np.float64]:
    """A value a case. Their mean is the share among all coalitions, and they spread as that ratio does."""
    formed, early = scores[FORMED], scores[ENDED_EARLY]
    share = early.sum() / max(1, formed.sum())
    return share + (early - share * formed) / (formed.mean() or 1)
