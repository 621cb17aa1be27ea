"""A bakery chain's sales, from the source archive of ddop 0.7.6 (BSD-3; the ddop developers, Würzburg).

The data has no licence of its own, so it is fetched for each run.
"""

import csv
import subprocess
import sys
import tarfile

import numpy as np
import pandas as pd
import pytest

from supplymind import Episode, Scenario, evaluate, summarize_history

pytestmark = [
    pytest.mark.integration,
    pytest.mark.filterwarnings("ignore::supplymind.ScenarioWarning"),
]

SETTINGS = {"columns": {"warehouse": "store", "sku": "product", "units": "demand"}, "scale": 1}


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bakery")
    command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "ddop==0.7.6"]
    subprocess.run(command, cwd=folder, check=True)
    with tarfile.open(folder / "ddop-0.7.6.tar.gz") as archive:
        parts = [f"ddop-0.7.6/ddop/datasets/data/bakery_{part}.csv" for part in ("data", "target")]
        frame = pd.concat([pd.read_csv(archive.extractfile(part)) for part in parts], axis=1)
    frame.to_csv(folder / "sales.csv", index=False)
    return folder / "sales.csv"


def test_every_unit_is_read(sales):
    summary = summarize_history(sales, **SETTINGS)
    with sales.open() as file:
        units = sum(float(row["demand"]) for row in csv.DictReader(file))
    assert (summary.rows_read, summary.warnings) == (35 * 3 * 1215, [])
    assert (len(summary.warehouses), len(summary.skus), len(summary.rounds)) == (35, 3, 1215)
    assert summary.units == pytest.approx(units, abs=35 * 3 / 2)  # each series is rounded


def test_the_ladder_is_in_order_over_30_windows(sales):
    scenario = Scenario.from_history(sales, largest_warehouses=6, windows=True, **SETTINGS)
    orders = {Episode(scenario, seed).game.world.orders.tobytes() for seed in range(30)}
    assert len(orders) == 30
    results = evaluate(["noop", "planner", "adaptive"], scenario, episodes=30, progress=False)
    for figure in "normalized", "interquartile_mean":
        noop, planner, adaptive = results.summary[figure]
        assert noop < 0 < planner < adaptive < 1


@pytest.mark.parametrize(
    "shape",
    [
        {"largest_warehouses": 1, "windows": True},
        {"largest_warehouses": 3, "round_length": "1 month", "start": "2018-05-01"},
        {"largest_warehouses": 3, "round_length": "1 month", "start": "2019-01-01"},
    ],
    ids=["one site", "12 months", "4 months"],
)
def test_adaptive_is_no_worse_than_reactive(sales, shape):
    scenario = Scenario.from_history(sales, **SETTINGS | shape)
    reactive, adaptive = (
        np.mean([Episode(scenario, seed).play(policy).result for seed in range(30)])
        for policy in ("reactive", "adaptive")
    )
    assert adaptive >= reactive
