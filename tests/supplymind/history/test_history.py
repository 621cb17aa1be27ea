import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from supplymind import EXAMPLE_ORDERS, Episode, Scenario, ScenarioError, evaluate, load_task
from supplymind.history import table
from tests.supplymind.tables import PLAIN_SKU, plain

HEADER = "date,warehouse,sku,units,value\n"
CLEAN = f"""{HEADER}\
2025-01-30,Köln,rice,1200,2.5
2025-01-30,Köln,rice,400,4.5
2025-01-31,north,tea,3,10
2025-02-02,Köln,rice,400,3
"""
RECORDED = {
    "Köln": {"rice": {"units": (1600, 0, 0, 400), "values": (3.0, 0, 0, 3.0)}},
    "north": {"tea": {"units": (0, 3, 0, 0), "values": (0, 10.0, 0, 0)}},
}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, encoding="utf-8", **settings):
    Path("orders.csv").write_bytes(text.encode(encoding))
    return Scenario.from_history("orders.csv", **settings)


def on_days(*dates, **settings):
    """The units of each round, where the nth date has 2 ** n."""
    rows = "".join(f'"{date}",a,rice,{2**n},1\n' for n, date in enumerate(dates))
    return read(HEADER + rows, **settings).recorded_demand["a"]["rice"].units


def test_rows_are_added_up_by_round_at_their_mean_value():
    assert read(CLEAN).model_dump()["recorded_demand"] == RECORDED


def full_width(found):
    return "".join(chr(ord(sign) + 0xFEE0) for sign in found[0].replace("1200", "1,200"))


SAVED_AS = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "tabs": CLEAN.replace(",", "\t"),
    "a separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace(HEADER, "DATE,Warehouse,SKU,Units,Value\n").replace(
        "Köln,rice,12", "KÖLN,Rice,12"
    ),
    "invisible signs": CLEAN.replace("Köln,rice,12", "Ko\u0308ln\u200b,rice\0,12"),
    "a name in full width": CLEAN.replace("rice,12", re.sub(".+", full_width, "rice") + ",12"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "a title": "Orders by date, warehouse and more\n\n" + CLEAN,
    "a code fence": f"```csv\n{CLEAN}```\n",
    "a row of units": CLEAN.replace(HEADER, HEADER + "yyyy-mm-dd,-,-,pcs,EUR\n"),
    "full width": re.sub(r"(?<=\d)[-.]\d|1200", full_width, CLEAN),
    "a sum": CLEAN + "Total,,,2003,\n",
    "two exports": CLEAN.replace("2025-01-31", HEADER + "2025-01-31"),
    "another order": HEADER + "".join(reversed(CLEAN.splitlines(keepends=True)[1:])),
    "more columns": "".join(f"x,{line},\n" for line in CLEAN.splitlines()),
    "money and thousands": CLEAN.replace("1200", '"1,200"').replace("2.5", "$2.50").replace("4.5", "4.50 €"),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(name):
    assert read(SAVED_AS[name]) == read(CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_so_does_one_in_another_encoding(encoding):
    assert read(CLEAN, encoding) == read(CLEAN)


@pytest.mark.parametrize(
    "dates",
    [
        ("2025/1/31", "2025/2/2"),
        ("20250131", "20250202"),
        ("31.01.2025", "02.02.2025"),
        ("1/31/25", "2/2/25"),
        ("31/01/25", "02/02/25"),
        ("31-Jan-25", "2-Feb-25"),
        ("Friday, January 31st, 2025", "Sun 2 February 2025"),
        ("2025-01-31T23:59:59.5+05:30", "2025-02-02T00:00:00Z"),
        ("1/31/2025 11:05 PM", "2/2/2025 12:05 AM"),
        ("45688", "45690.5"),
    ],
)
def test_dates_in_common_spellings(dates):
    assert on_days(*dates) == (1, 0, 2)


def test_day_or_month_first_must_be_settled():
    with pytest.raises(ScenarioError, match=r"line 3.*date_order: day_first for 2025-02-01, month_first for"):
        on_days("01/01/2025", "01/02/2025")
    assert len(on_days("01/01/2025", "01/02/2025", date_order="day_first")) == 32
    assert len(on_days("01/01/2025", "01/02/2025", date_order="month_first")) == 2
    with pytest.raises(ScenarioError, match="year_first for 2025-01-13"):
        on_days("25-01-13", "25-01-14")


def test_so_must_a_decimal_mark():
    text = "date;warehouse;sku;units;value\n2025-01-01;a;rice;1;1.250\n"
    with pytest.raises(ScenarioError, match=r"line 2.*may be 1.25 or 1250. Set history.decimal"):
        read(text)
    assert [read(text, decimal=mark).skus["rice"].value for mark in ".,"] == [1.25, 1250]


def test_the_length_of_a_round_and_its_start():
    assert on_days("2025-01-01 05:59", "2025-01-01 6:00 pm", round_length="6 hours") == (1, 0, 0, 2)
    days = "2025-01-30", "2025-02-05", "2025-02-06"
    assert on_days(*days, round_length="1 week") == (3, 4)
    assert on_days(*days, round_length="week", start="2025-01-27") == (1, 6)
    assert on_days(*days, round_length="1 month") == (1, 6)
    assert on_days(*days, start="2025-02-04", rounds=2) == (0, 2)
    assert on_days("2024-12", "Feb 2025", round_length="1 month") == (1, 0, 2)


def test_named_columns_rounds_totals_and_returns():
    text = "Week no,Shop,Article,Qty,Revenue\n7,1,A/B (2),4,10\n7,1,A/B (2),-1,-2\n8,1,A/B (2),2,\n"
    columns = {"round": "week no", "warehouse": "Shop", "sku": "Article", "units": "Qty", "total": "Revenue"}
    scenario = read(text, columns=columns, skip_returns=True)
    assert scenario.model_dump()["recorded_demand"] == {
        "1": {"A_B _2_": {"units": (4, 2), "values": (2.5, 2.5)}}
    }


def test_names_in_any_script_are_kept():
    assert list(read(CLEAN.replace("tea", "चाय").replace("rice", "米 m²")).skus) == ["चाय", "米 m_"]


def test_a_data_frame_reads_like_the_file():
    expected = read(CLEAN)
    text, dated = pd.read_csv("orders.csv"), pd.read_csv("orders.csv", parse_dates=["date"])
    for frame in (
        text,
        dated.reindex(range(5)),
        dated.set_index(["date", "sku"]),
        dated.assign(date=dated["date"].dt.date, sku=dated["sku"].astype("category")),
        dated.assign(date=dated["date"].dt.tz_localize("Asia/Tokyo")),
    ):
        assert Scenario.from_history(frame, name="orders") == expected
    with pytest.raises(ScenarioError, match="the DataFrame: row 2, column 'sku': '' is empty"):
        Scenario.from_history(text.replace("tea", None))


BAD_ROWS = {
    "2025-02-30,a,rice,1,1": "line 6, column 'date': '2025-02-30' is not a date",
    "2052-02-01,a,rice,1,1": "line 6, column 'date': '2052-02-01' lies 9,860 rounds away",
    "2025-02-01,,rice,1,1": "line 6, column 'warehouse': '' is empty",
    "2025-02-01,a,rice,,1": "line 6, column 'units': '' is not a number",
    "2025-02-01,a,rice,10²,1": "line 6, column 'units': '10²' is not a number",
    "soon,a,rice,many,1": "line 6, column 'units': 'many' is not a number",
    "2025-02-01,a,rice,1.5,1": "line 6, column 'units': '1.5' is not a whole number",
    "2025-02-01,a,rice,-1,1": "line 6, column 'units': '-1' is negative. Set history.skip_returns",
    "2025-02-01,a,rice,1,-1": "line 6, column 'value': '-1' is negative",
    "2025-02-01,a,rice,1e9,1": "line 6, column 'units': '1e9' is over the limit",
    "2025-02-01,a,rice,1,1,5": "line 6: 6 cells under 5 headers",
    '2025-02-01,a,rice,1,"1,5"': "line 6, column 'value': '1,5' is not a number, as this file's decimal mark",
    "2025-02-01,a/b,rice,1,1\n2025-02-01,a+b,rice,1,1": "column 'warehouse': .* would both be named 'a_b'",
}


@pytest.mark.parametrize("row", BAD_ROWS)
def test_a_bad_row_is_named(row):
    with pytest.raises(ScenarioError, match=f"orders.csv: {BAD_ROWS[row]}"):
        read(CLEAN + row)


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("", {}, "the file is empty"),
        (HEADER, {}, "no orders under the header"),
        (CLEAN.replace("units", "unit"), {}, "Did you mean 'unit'.*history.columns.units"),
        (CLEAN.replace("value", "Units"), {}, "'units' is there twice"),
        (CLEAN, {"columns": {"skus": "x"}}, "history.columns.skus: unknown field. Did you mean 'sku'"),
        (CLEAN, {"round_length": "2 fortnights"}, "history.round_length: give hours"),
        (CLEAN, {"round_lenght": "1 day"}, "Did you mean 'round_length'"),
        (CLEAN, {"rounds": 5}, "it has 4 rounds"),
        (CLEAN, {"start": "2026-01-01"}, "no units are ordered"),
        (CLEAN, {"skus": {"rize": {"value": 3}}}, "skus.rize: not in the history.*Did you mean 'rice'"),
        (CLEAN, {"skus": {"rice": {"value": "much"}}, "drivers": 3}, "skus.rice.value: .*drivers: "),
        (CLEAN, {"penalties": {"fairness": 2}}, "starving a site could pay"),
        (
            HEADER + "".join(f"2025-01-01,a,{n},1,1\n" for n in range(201)),
            {},
            "201 SKUs, over the limit of 200",
        ),
    ],
    ids=lambda part: str(part)[:25],
)
def test_what_cannot_be_used_is_refused(text, settings, message):
    with pytest.raises(ScenarioError, match=message):
        read(text, **settings)


def test_too_many_rows_or_bytes_are_refused_before_they_are_read(monkeypatch):
    monkeypatch.setattr(table, "_collect", None)
    with pytest.raises(ScenarioError, match="limit of 5,000,000 rows"):
        read(HEADER + "x\n" * (table.MOST_ROWS + 100))
    with Path("orders.csv").open("wb") as file:
        file.truncate(table.MOST_BYTES + 1)
    with pytest.raises(ScenarioError, match="limit of 500 MB"):
        Scenario.from_history("orders.csv")


STEADY = HEADER + "".join(f"2025-01-0{n},a,rice,300,2\n2025-01-0{n},b,tea,100,14\n" for n in (1, 2, 3))


def test_the_scenario_is_sized_from_the_data():
    """400 units a round, worth 2,000."""
    scenario = read(STEADY)
    assert (scenario.rounds, scenario.warehouses["a"].demand) == (3, {"rice": 300, "tea": 0})
    assert (scenario.drivers.load, [site.drivers for site in scenario.warehouses.values()]) == (60, [8, 3])
    assert (scenario.transport.transfer_capacity, scenario.transport.handling_cost) == (160, 0.12)
    assert (scenario.budget.starting, scenario.budget.income) == (80, 50)
    depot = scenario.depot
    assert (depot.truck_load, depot.procurement_cap, depot.storage) == (60, 20, 900)
    assert (scenario.skus["tea"].book_price, scenario.skus["tea"].depot_stock) == (7, 50)
    assert Episode(scenario).game.world.supply["per_round"][:2].tolist() == [[285, 0], [0, 95]]


def test_what_is_given_is_kept_and_sized_for():
    scenario = read(
        STEADY, skus={"Tea": {"value": 20}}, drivers={"load": 10}, warehouses={"a": {"supply": {"rice": 7}}}
    )
    assert (scenario.skus["Tea"].book_price, scenario.warehouses["a"].drivers) == (10, 45)
    assert Episode(scenario).game.world.supply["per_round"][0, 0] == 7
    scenario = read(STEADY, mix={"selfish": 1}, transport={"transfer_capacity": 10})
    assert (scenario.mix, scenario.coalitions.invitation_load) == ({"selfish": 1}, 2)


def test_numpys_numbers_are_sized_for_too():
    scenario = read(CLEAN, rounds=np.int64(2), skus={"tea": {"value": np.int64(20)}})
    assert (scenario.demand_rate("Köln", "rice"), scenario.skus["tea"].book_price) == (800, 10)


def test_a_warehouse_or_sku_of_a_history_can_be_dropped():
    for dropping in {"skus": {"tea": None}}, {"warehouses": {"north": None}}:
        scenario = read(CLEAN, **dropping)
        assert scenario == read(CLEAN).changed(**dropping)
        recorded = scenario.model_dump()["recorded_demand"]
        assert (recorded["Köln"], recorded.get("north", {})) == (RECORDED["Köln"], {})


def test_a_file_finds_its_history_beside_it_and_may_extend_a_task():
    Path("study").mkdir()
    Path("study/orders.csv").write_text(STEADY.replace("rice", "fresh_milk"))
    Path("study/mine.json").write_text(json.dumps({"extends": "crisis_coalition", "history": "orders.csv"}))
    scenario, base = load_task("study/mine.json").scenario, load_task("crisis_coalition").scenario
    assert (list(scenario.warehouses), list(scenario.skus)) == (["a", "b"], ["fresh_milk", "tea"])
    assert (scenario.mix, scenario.shocks, scenario.rounds) == (base.mix, base.shocks, 3)
    assert scenario.skus["fresh_milk"].shelf_life == base.skus["fresh_milk"].shelf_life


def test_recorded_demand_is_played_as_it_was_recorded():
    recorded = {
        "a": {"rice": {"units": [2, 0, 4, 9], "values": [3, 0, 5, 7]}},
        "b": {"rice": {"units": [1] * 3}},
    }
    scenario = plain(
        {"a": 5, "b": 1},
        rice=PLAIN_SKU | {"stockout_penalty": 1, "grace": (0, 1)},
        rounds=3,
        orders=None,
        recorded_demand=recorded,
    )
    assert [step.reward for step in Episode(scenario).rollout("noop")] == [2 * 3 + 10, 0, 3 * 5 - 1 - 2]
    with pytest.raises(ScenarioError, match="only 3 are recorded for rice at b"):
        scenario.changed(rounds=4)


def test_the_example_is_graded_like_any_task_and_its_trace_stands_alone():
    assert EXAMPLE_ORDERS.read_text().startswith("# Synthetic")
    scenario = read(EXAMPLE_ORDERS.read_text(), rounds=14)
    Path("orders.csv").unlink()
    episode = Episode(scenario, trace=True).play("reactive")
    assert episode.grade().target_reward > episode.grade().baseline_reward > 0
    assert episode.trace.task.scenario == scenario
    [summary] = evaluate("reference", scenario, episodes=1, workers=1).summary.itertuples()
    assert summary.normalized == pytest.approx(1)
