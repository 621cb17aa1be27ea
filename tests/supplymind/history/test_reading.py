import re
from pathlib import Path

import pandas as pd
import pytest

from supplymind import Scenario, ScenarioError
from supplymind.history import delimited, grids
from tests.supplymind.history.files import CLEAN, HEADER, read

RECORDED = {
    "Köln": {"rice": {"units": (1600, 0, 0, 400), "values": (3.0, 0, 0, 3.0)}},
    "north": {"tea": {"units": (0, 3, 0, 0), "values": (0, 10.0, 0, 0)}},
}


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
    "a row of no units": CLEAN.replace(HEADER, HEADER + ",,,-,-\n"),
    "full width": re.sub(r"(?<=\d)[-.]\d|1200", full_width, CLEAN),
    "a sum": CLEAN + "Total,,,2003,\n",
    "two exports": CLEAN.replace("2025-01-31", HEADER + "2025-01-31"),
    "another order": HEADER + "".join(reversed(CLEAN.splitlines(keepends=True)[1:])),
    "more columns": "".join(f"x,{line},\n" for line in CLEAN.splitlines()),
    "money and thousands": CLEAN.replace("1200", '"1,200"')
    .replace("2.5", "$2.50")
    .replace("4.5", "4.50 USD"),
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
        ("2025-W05-5", "2025-W05-7"),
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
    "2025-02-01,a,rice,-1,1": "line 6, column 'units': '-1' is negative. Set history.net_returns",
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
    monkeypatch.setattr(delimited.Delimited, "runs", None)
    with pytest.raises(ScenarioError, match="limit of 5,000,000 rows"):
        read(HEADER + "x\n" * (grids.MOST_ROWS + 100))
    with Path("orders.csv").open("wb") as file:
        file.truncate(grids.MOST_BYTES + 1)
    with pytest.raises(ScenarioError, match="limit of 500 MB"):
        Scenario.from_history("orders.csv")
