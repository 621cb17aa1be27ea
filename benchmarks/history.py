"""Loads and grades made-up order histories: `python benchmarks/history.py load|grade`."""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from supplymind import EXAMPLE_ORDERS, Episode, Scenario


def made_up_orders(days: int, sites: int, skus: int, units_a_day: float, seed: int = 0) -> pd.DataFrame:
    """A row a day, site and SKU, with weekdays, seasons, best-sellers and local surges and slumps."""
    rng = np.random.default_rng(seed)
    day = np.arange(days)[:, None, None]
    shares = rng.lognormal(0, 0.3, (sites, 1)) * rng.lognormal(0, 0.8, skus)
    week = np.array([1.0, 0.95, 0.95, 1.05, 1.3, 1.15, 0.6])[day % 7]
    season = 1 + rng.uniform(0, 0.25, skus) * np.sin(2 * np.pi * (day / 365 + rng.random(skus)))
    spells = np.repeat(rng.lognormal(-0.125, 0.5, (days // 9 + 1, sites, skus)), 9, axis=0)[:days]
    units = rng.poisson(units_a_day * shares / shares.sum() * week * season * spells)
    prices = rng.lognormal(2.2, 0.8, skus) * np.where(spells > 1.8, 0.8, 1.0)
    when, site, sku = np.nonzero(units)
    return pd.DataFrame(
        {
            "date": np.datetime64("2025-01-06") + when,
            "warehouse": np.char.add("site_", site.astype(str)),
            "sku": np.char.add("sku_", sku.astype(str)),
            "units": units[when, site, sku],
            "value": prices[when, site, sku].round(2),
        }
    )


def write_orders(path: Path, rows: int) -> None:
    """The hard kind: each row is a cell of its own, and nearly every time and value differs."""
    orders, rng = made_up_orders(365, 40, 80, 100_000).head(rows), np.random.default_rng(0)
    orders["date"] += pd.to_timedelta(rng.integers(0, 86_400, len(orders)), unit="s")
    orders["value"] = (orders["value"] * rng.uniform(0.9, 1.1, len(orders))).round(4)
    orders.to_csv(path, index=False)


def load() -> None:
    Scenario.from_history(EXAMPLE_ORDERS)  # imports what it needs
    times = []
    for rows in 100_000, 1_000_000:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "orders.csv"
            writer = multiprocessing.Process(
                target=write_orders, args=(path, rows)
            )  # its memory must not count
            writer.start()
            writer.join()
            start = time.process_time()
            Scenario.from_history(path)
            times.append(time.process_time() - start)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # in kB on Linux
            start = time.process_time()
            pd.read_csv(path, parse_dates=["date"])
            ratio = times[-1] / (time.process_time() - start)
        print(f"{rows:>9,} rows: {times[-1]:.2f} CPU s, {ratio:.0f} times read_csv; peak {peak:.0f} MB")
    print(f"Ten times fewer rows take {times[0] / times[1]:.2f} of the time")


def grade(days: int, sites: int, skus: int, units: float, policies: list[str]) -> None:
    scenario = Scenario.from_history(made_up_orders(days, sites, skus, units), format_version=2)
    for policy in policies:  # compiles, if need be
        Episode(scenario.changed(rounds=2)).play(policy)
    print(f"{'policy':<10}{'welfare':>14}{'normalized':>12}{'fill rate':>11}{'CPU s':>8}")
    played = {}
    for policy in dict.fromkeys(["reactive", "reference", *policies]):
        start = time.process_time()
        played[policy] = Episode(scenario).play(policy), time.process_time() - start
    low, high = played["reactive"][0].result, played["reference"][0].result
    for policy, (episode, cpu) in sorted(played.items(), key=lambda item: item[1][0].result):
        normalized, fill = (episode.result - low) / (high - low), episode.game.metrics()["fill_rate"]
        print(f"{policy:<10}{episode.result:>14,.0f}{normalized:>12.2f}{fill:>11.3f}{cpu:>8.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["load", "grade"])
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--sites", type=int, default=5)
    parser.add_argument("--skus", type=int, default=12)
    parser.add_argument("--units", type=float, default=600, help="a day, over the whole network")
    parser.add_argument("--policies", nargs="+", default=["noop", "planner", "adaptive", "reference"])
    options = parser.parse_args()
    if options.what == "load":
        load()
    else:
        grade(options.days, options.sites, options.skus, options.units, options.policies)
