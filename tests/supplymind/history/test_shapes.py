"""Wide tables, one shop, many files, workbooks, Parquet and archives; and limits on what is kept."""

import gzip
import io
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

from supplymind import Scenario, ScenarioError, load_task
from supplymind.history import grids
from tests.supplymind.history.files import CLEAN, HEADER, read, summary, units_of

FRAME = pd.read_csv(io.StringIO(CLEAN), parse_dates=["date"])
WIDE = {
    "dates": "warehouse,sku,name,30/01/2025,31/01/2025,Total\na,milk,Milk,1,2,3\nb,rice,Rice,,8,8\n"
    "Total,,,1,10,11",
    "rounds": "warehouse;sku;d_9;d_10\na;milk;1;2\nb;rice;-;8\n",
    "skus": "date,warehouse,milk,rice,Total\n2025-01-30,a,1,0,1\n2025-01-31,a,2,0,2\n2025-01-31,b,0,8,8\n"
    "2025-01-30,b,0,0,0\n",
    "warehouses": "date,sku,a,b\n2025-01-30,milk,1,\n2025-01-31,milk,2,\n2025-01-31,rice,,8\n",
}


def read_file(file, **settings):
    return Scenario.from_history(file, name="orders", **settings)


@pytest.mark.parametrize("kind", WIDE)
def test_a_wide_table_reads_like_a_long_one(kind):
    assert units_of(read(WIDE[kind], wide=kind)) == {("a", "milk"): (1, 2), ("b", "rice"): (0, 8)}
    assert summary(WIDE[kind], wide=kind, where={"sku": "rice"}).rounds.tolist()[-1] == 8


def test_a_fault_in_a_wide_table_names_its_column():
    with pytest.raises(ScenarioError, match="line 3, column 'd_10': 'many' is not a number"):
        read(WIDE["rounds"].replace("8", "many"), wide="rounds")
    with pytest.raises(ScenarioError, match="the header: '32/01/2025' is not a date"):
        read(WIDE["dates"].replace("31/", "32/"), wide="dates")


def test_a_pivoted_data_frame():
    pivoted = FRAME.pivot_table("units", ["warehouse", "sku"], "date", aggfunc="sum")
    assert read_file(pivoted, wide="dates") == read(CLEAN, columns={"value": False})


def test_one_shop_and_one_product():
    assert units_of(read("date,sku,units\n2025-01-01,milk,3\n2025-01-02,milk,5")) == {
        ("shop", "milk"): (3, 5)
    }
    merged = read(CLEAN, columns={"warehouse": False, "sku": False})
    assert units_of(merged) == {("shop", "product"): (1600, 3, 0, 400)}


def test_a_folder_a_pattern_or_a_list_of_files():
    Path("days [1]").mkdir()
    for day, orders in FRAME.groupby("date"):
        suffix = ".csv.gz" if day.day == 31 else ".CSV"
        orders[orders.columns[:: -1 if day.day == 2 else 1]].to_csv(f"days [1]/{day:%F}{suffix}", index=False)
    for stray in "README.md", "~$open.xlsx", "._copy.csv":
        Path("days [1]", stray).write_text("no orders")
    Path("days [1]/2025-02-01.csv").write_text(HEADER)
    Path("orders.yaml").write_text("environment: supplymind\nhistory: days*/2025-*\n")
    expected = read(CLEAN)
    assert read_file("days [1]") == read_file(sorted(Path().glob("*/2*"))) == expected
    assert load_task("orders.yaml").scenario == expected
    Path("days [1]/2025-02-01.csv").write_text(HEADER + "2025-02-01,a,b,some,1")
    with pytest.raises(ScenarioError, match=r"2025-02-01\.csv, line 2, column 'units'"):
        read_file("days [1]")
    with pytest.raises(ScenarioError, match="no file matches"):
        read_file("weeks/*.csv")


def test_the_name_of_a_file_may_give_its_day_or_its_site():
    for name, units in ("sales_2025-01-01_final", 3), ("sales_2025-01-02", 5):
        Path(f"{name}.csv").write_text(f"warehouse,sku,units\na,milk,{units}")
    assert units_of(read_file("sales*", columns={"date": "file name"})) == {("a", "milk"): (3, 5)}
    for name, units in ("north", 3), ("south", 5):
        Path(f"{name}.tsv").write_text(f"date\tsku\tunits\n2025-01-01\tmilk\t{units}")
    with pytest.raises(ScenarioError, match=r"south.tsv, line 2.*history.columns.warehouse to 'file name'"):
        read_file("*.tsv")
    assert list(read_file("*.tsv", columns={"warehouse": "file name"}).warehouses) == ["north", "south"]


def test_a_workbook_is_read_from_the_sheets_that_hold_orders():
    with pd.ExcelWriter("orders.xlsx") as book:
        pd.DataFrame({"Notes": ["Exported", datetime(2025, 3, 1)]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="Orders", startrow=3, startcol=1, index=False)
    assert read_file("orders.xlsx") == read_file("orders.xlsx", decimal=",") == read(CLEAN)
    with pd.ExcelWriter("orders.xlsx") as book:
        FRAME[:3].to_excel(book, sheet_name="January", index=False)
        FRAME[3:].assign(units="400", date="2 Feb 2025").to_excel(book, sheet_name="February", index=False)
        FRAME.assign(units="?").to_excel(book, sheet_name="Draft", startrow=1, index=False)
    assert read_file("orders.xlsx", sheet=["january", "February"]) == read(CLEAN)
    with pytest.raises(ScenarioError, match=r"may all hold orders.*history.sheet"):
        read_file("orders.xlsx")
    with pytest.raises(ScenarioError, match="sheet 'Draft', row 3, column 'units'"):
        read_file("orders.xlsx", sheet="Draft")


@pytest.mark.integration
def test_parquet():
    FRAME.astype({"sku": "category"}).set_index("date").to_parquet("orders.parquet")
    assert read_file("orders.parquet") == read(CLEAN)
    Path("orders.parquet").write_bytes(Path("orders.parquet").read_bytes()[:-20])
    with pytest.raises(ScenarioError, match="damaged"):
        read_file("orders.parquet")


def test_a_damaged_or_padded_archive_is_refused(monkeypatch):
    FRAME.to_excel("orders.xlsx")
    for name, data in (
        ("a.csv.gz", gzip.compress(CLEAN.encode())),
        ("a.xlsx", Path("orders.xlsx").read_bytes()),
    ):
        Path(name).write_bytes(data[:-30])
        with pytest.raises(ScenarioError, match="damaged or cut short"):
            read_file(name)
    FRAME.to_csv("orders.zip")
    with pytest.raises(ScenarioError, match="no workbook"):
        read_file("orders.zip")
    monkeypatch.setattr(grids, "MOST_BYTES", 8000)
    Path("padded.gz").write_bytes(gzip.compress(b"\n" * 100_000))
    for name in "padded.gz", "orders.xlsx":
        with pytest.raises(ScenarioError, match="larger than the limit"):
            read_file(name)


MANY = HEADER + "".join(f"2025-01-0{1 + (n > 2)},s{n % 3},k{n},{n},1\n" for n in range(1, 301))


def test_limits_apply_to_what_is_kept(monkeypatch):
    with pytest.raises(ScenarioError, match=r"300 SKUs.*history.largest_skus"):
        read(MANY)
    assert list(read(MANY, rounds=1).skus) == list(read(MANY, end="2025-01-01").skus) == ["k1", "k2"]
    assert list(read(MANY + "2025-01-02,s0,k1,1e9,1", where_not={"units": "1e9"}, largest_skus=1).skus) == [
        "k300"
    ]
    assert units_of(read(MANY, largest_warehouses=1, largest_skus=2)) == {
        ("s0", "k297"): (0, 297),
        ("s0", "k300"): (0, 300),
    }
    assert list(read(CLEAN + "2025-02-03,a,b,1e9,1", rounds=1).skus) == ["b", "rice", "tea"]
    monkeypatch.setattr(grids, "MOST_ROWS", 100)
    assert len(read(MANY, where={"warehouse": "s0"}).skus) == 100
    with pytest.raises(ScenarioError, match="limit of 100 rows"):
        read(MANY, where={"warehouse": "s*"})
