"""The public names are pinned here, so that none is added or lost by accident, and the manual has each."""

import json
import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PUBLIC = {
    "supplymind": """
        ActionError DepotObservation EXAMPLE_ORDERS Episode HistoryWarning Observation PartnerError Proposal
        Results Scenario ScenarioError ScenarioWarning Trace UsageError WarehouseObservation analysis
        array_policy best_replies cross_play decode_proposal encode_proposal env evaluate load_task
        load_tasks load_traces parallel_batch parallel_env reactive register summarize_history
        Market Mechanism MechanismError Simulator sweep
    """,
    "fleetmind": "Dispatch Observation Scenario env parallel_env",
    "caravan": "Observation Placement Scenario env parallel_env",
    "supplymind.analysis": """
        Diagnosis SiteValues acceptance bids cartels coalitions communities competition conduct diagnose
        free_riding goodwill_graph hindsight_bound honesty inequality memberships messages negotiations
        plot_acceptance plot_bids plot_cartels plot_claims plot_coalitions plot_communities plot_competition
        plot_diagnosis plot_free_riding plot_goodwill_graph plot_honesty plot_inequality plot_messages
        plot_negotiations plot_pool_gains plot_promises plot_reciprocity plot_rewards plot_service
        plot_shapley plot_subgroups plot_trade_graph plot_trust plot_trust_graph plot_welfare poolings
        promises proposals reciprocity reports rewards service shapley signals sites trade_graph trust_graph
        Story beliefs breaches plot_beliefs plot_story story
    """,
    "supplymind.testing": "assert_beats check_policy",
    "supplymind.harness": "Action Environment Game PrivilegedPolicy Real Scenario SplitMix64 View Whole",
    "supplymind.harness.sb3": "BatchVecEnv",
    "supplymind_agents.llm": """
        AssistedLlmPolicy DecisionReward LlmPolicy ModelUnavailableError TextEnv TextPolicy export_chats
        read_chats
    """,
    "supplymind_agents.learning": "Learned Trained Training collect train",
    "supplymind_agents.planning": "Adaptive Informed Memoryless Planner",
    "supplymind_agents.search": "Search",
    "supplymind_agents.fleet": "Adaptive",
}
IMPORT = re.compile(r"^ *from ((?:supplymind|fleetmind|caravan)[\w.]*) import (.+)", re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def names_of(module):
    """Read from the source, as some modules need an extra."""
    path = ROOT / ("agents" if module.startswith("supplymind_agents") else "") / module.replace(".", "/")
    if (stub := path / "__init__.pyi").exists():
        return re.findall(r" as (\w+)", stub.read_text(encoding="utf-8"))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(encoding="utf-8")
    return re.findall(r'"(\w+)"', re.search(r"^__all__ = \[(.*?)\]", source, re.MULTILINE | re.DOTALL)[1])


def text_of(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    return text


@pytest.mark.parametrize("package", ["supplymind", "supplymind.harness"])
def test_every_lazy_name_loads_and_no_other(package):
    module = import_module(package)
    assert all(hasattr(module, name) for name in module.__all__)
    assert not hasattr(module, "nothing")


@pytest.mark.parametrize("module", PUBLIC)
def test_a_module_exports_the_pinned_names(module):
    assert sorted(names_of(module)) == sorted(PUBLIC[module].split())


@pytest.mark.parametrize("module", PUBLIC)
def test_the_manual_names_all_that_is_public(module):
    words = set(re.findall(r"[\w.]*\w", "\n".join(map(text_of, PAGES))))
    words |= {part for word in words for part in word.split(".")}
    assert {module, *names_of(module)} - words == set()


def test_examples_import_only_what_is_public():
    examples = [*PAGES, *ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("agents/examples/*.py")]
    imports = [found for path in examples for found in IMPORT.findall(text_of(path))]
    assert imports
    for module, names in imports:
        assert module in PUBLIC
        assert set(names.split("#")[0].replace(",", " ").split()) <= set(names_of(module))
