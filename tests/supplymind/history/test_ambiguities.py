"""An export with two meanings is refused with a line and a setting, which then gives the true demand."""

import re

import numpy as np
import pandas as pd
import pytest

from supplymind import HistoryWarning, Scenario, ScenarioError
from tests.supplymind.history.files import CLEAN, HEADER, read, summary, units_of

PRICES = {"oats": 1.25, "jam": 4.0}
DAYS = pd.date_range("2024-05-01", periods=10).strftime("%F")
SALES = pd.DataFrame(
    [(day, site, sku, PRICES[sku]) for day in DAYS for site in ("Bath", "Hull", "York") for sku in PRICES],
    columns=["date", "warehouse", "sku", "value"],
).assign(units=np.random.default_rng(1).integers(1, 20, 60))
NUMBERED = SALES.assign(**{"Order No.": range(500, 560)})
ONE_SHOP = SALES[SALES.warehouse == "Bath"].drop(columns="warehouse")
# A row for each sale at a till, of which many are alike by chance.
TILL = SALES.loc[np.sort(np.random.default_rng(2).integers(0, 60, 900))].assign(
    units=np.random.default_rng(3).choice([1, 1, 1, 2], 900)
)
TILL = TILL.sample(frac=1, random_state=0).sort_values("date", kind="stable")


def saved(*frames):
    return pd.concat(frames).to_csv(index=False)


def with_more(column, usual, *odd):
    """SALES, and a row of 100 units for each odd cell."""
    more = SALES[: len(odd)].assign(units=100, **{column: odd})
    return saved(SALES.assign(**{column: usual}), more)


def summed(name, rows=SALES, by=("date", "sku", "value")):
    return rows.groupby(list(by), as_index=False).agg({"date": "max", "units": "sum"}).assign(warehouse=name)


def is_north(frame):
    return frame.warehouse != "Bath"


DROP = {"drop_duplicates": True}
SETTLED = {
    "cancelled": (with_more("Status", "shipped", "Cancelled"), 62, {"where_not": {"Status": ["Cancelled"]}}),
    "two ways to cancel": (
        with_more("state", "done", "void", "partially_refunded"),
        62,
        {"where_not": {"state": ["partially_refunded", "void"]}},
    ),
    "unknown statuses": (
        with_more("Order status", "open", "X9"),
        62,
        {"where_not": {"Order status": ["X9"]}},
    ),
    "a kind of row": (with_more("Beleg", "Verkauf", "Storno"), 62, {"where_not": {"Beleg": ["Storno"]}}),
    "a flag": (with_more("is_cancelled", False, True), 62, {"where_not": {"is_cancelled": ["True"]}}),
    "a total as value": (
        saved(SALES.assign(value=SALES.value * SALES.units)),
        r"\d+",
        {"columns": {"total": "value"}},
    ),
    "a value as total": (
        saved(SALES.rename(columns={"value": "total"})),
        r"\d+",
        {"columns": {"value": "total"}},
    ),
    "the firm's rows": (saved(SALES, summed("Acme")), 62, {"where_not": {"warehouse": ["Acme"]}}),
    "on some days": (saved(SALES, summed("Acme", SALES[:18])), 62, {"where_not": {"warehouse": ["Acme"]}}),
    "of the period": (
        saved(SALES, summed("Acme", by=("sku", "value"))),
        62,
        {"where_not": {"warehouse": ["Acme"]}},
    ),
    "a region's rows": (
        saved(SALES, summed("North", SALES[is_north])),
        62,
        {"where_not": {"warehouse": ["North"]}},
    ),
    "one order twice": (saved(NUMBERED, NUMBERED[7:8]), 62, DROP),
    "one row twice": (saved(SALES, SALES[-1:]), 62, DROP),
    "pasted twice": (saved(SALES, SALES[30:42]), 62, DROP),
    "and then sorted": (
        pd.concat([SALES, SALES[:6]]).sort_values(["date", "units"]).to_csv(index=False),
        3,
        DROP,
    ),
    "exports that overlap": (saved(SALES[:32]) + saved(SALES[30:]), 35, DROP),
    "sites under any header": (
        saved(SALES.rename(columns={"warehouse": "Ndl."})),
        2,
        {"columns": {"warehouse": "Ndl."}},
    ),
    "sites as cost centres": (
        saved(SALES.rename(columns={"warehouse": "Cost centre"})),
        2,
        {"columns": {"warehouse": "Cost centre"}},
    ),
    "no name": (with_more("sku", SALES.sku, "#N/A"), 62, {"where_not": {"sku": "#N/A"}}),
}


@pytest.mark.parametrize("kind", SETTLED)
def test_the_refusal_names_the_setting_that_gives_the_true_demand(kind):
    text, line, settings = SETTLED[kind]
    with pytest.raises(ScenarioError, match=rf"line {line}\b.*history\.{next(iter(settings))}") as refusal:
        read(text)
    for column, cells in settings.get("where_not", {}).items():
        assert kind == "no name" or f"{{{column}: {cells}}}" in str(refusal.value)
    assert read(text, **settings) == read(saved(SALES))


def rows(*cells):
    return HEADER + "".join(f"2025-01-{day:02},{each}\n" for day, each in enumerate(cells, 1))


def on(*days):
    return HEADER + "".join(f"{day},a,milk,1,2\n" for day in days)


MEASURED = "date,warehouse,sku,units,packed in\n2025-01-01,a,milk,3,box\n2025-01-02,a,milk,4,pcs"
MEANT = [
    (
        with_more("status", "shipped", "cancelled"),
        "line 62.*100 of",
        {"ignore": "status"},
        SALES.units.sum() + 100,
    ),
    (MEASURED, "line 2.*looks like a measure", {"ignore": "packed in"}, 7),
    (
        rows("a,milk,100,200", "a,milk,10,20", "a,milk,1,2"),
        "line 2.*follows the units",
        {"accept": "values"},
        111,
    ),
    (rows("a,4.00638E+12,1,2", "a,4.00638E+12,2,2"), "line 2.*has rounded", {"accept": "names"}, 3),
    (rows("a,milk,1,2", "a,3-Mar,1,2"), "line 3.*turned into a date", {"accept": "names"}, 2),
    (rows("a,00123,1,2", "a,123,1,2"), "line 2.*'00123' and '123' may be one", {"accept": "names"}, 2),
    (rows("KÃ¶ln,milk,1,2"), "line 2.*garbled", {"accept": ["names"]}, 1),
    (rows("a,milk,1,1.799 €"), "line 2.*two readings", {"decimal": "."}, 1),
    (
        on("2025-01-01") + "2025-01-01,a,ham,6,2\n2025-01-01,a,Összesen,7,",
        "line 4.*as many units",
        {"accept": "sums"},
        14,
    ),
    ("2025-01-29,a,milk,1,2\n" + CLEAN, "line 1: .*above the header", {"accept": "title"}, 2003),
    (on("2025-01", "2025-02"), "line 3.*only 2 of 32 rounds", {"round_length": "month"}, 2),
    (on("2025-01-06", "2025-01-13", "2025-01-20"), "line 3.*only 3 of 15", {"round_length": "week"}, 3),
    (on(*DAYS, "2024-07-01"), "line 12.*a gap of 51 rounds", {"accept": "gaps"}, 11),
    (
        saved(TILL, TILL[400:440]),
        r"line 9\d\d.*repeats",
        {"drop_duplicates": False},
        TILL.units.sum() + TILL[400:440].units.sum(),
    ),
]


@pytest.mark.parametrize(("text", "message", "settings", "units"), MEANT, ids=[each[1] for each in MEANT])
def test_or_the_setting_that_keeps_what_is_written(text, message, settings, units):
    with pytest.raises(ScenarioError, match=rf"{message}.*history\.{next(iter(settings))}"):
        summary(text)
    assert summary(text, **settings).units == units


def test_a_filter_that_misses_is_refused():
    text = with_more("status", "shipped", "cancelled", "refunded")
    with pytest.raises(ScenarioError, match=re.escape("{status: ['cancelled', 'refunded']}")):
        read(text, where_not={"status": "cancelled"})
    with pytest.raises(ScenarioError, match=r"unknown cell 'refundde'. Did you mean 'refunded'"):
        read(text, where={"status": ["shipped", "refundde"]})


def test_one_file_does_not_settle_the_numbers_of_another_kind_of_file(tmp_path):
    (tmp_path / "a.csv").write_text(HEADER + "2025-01-01,a,milk,1,2.5")
    (tmp_path / "b.csv").write_text(HEADER.replace(",", ";") + "2025-01-02;a;milk;1.000;2")
    with pytest.raises(ScenarioError, match=r"b\.csv, line 2.*'1\.000' has two readings.*history\.decimal"):
        Scenario.from_history("*.csv")


@pytest.mark.parametrize(
    ("cell", "delimiter"), [('"$2,600 "', ","), ('"2,600"', ","), ("£2,600", ";"), ("2.600 €", ";")]
)
def test_a_price_has_no_three_decimals(cell, delimiter):
    text = "date,warehouse,sku,units,total\n2025-01-01,a,milk,200,".replace(",", delimiter) + cell
    assert read(text).skus["milk"].value == 13


def test_unless_that_is_how_its_currency_writes_them():
    with pytest.raises(ScenarioError, match=r"may be 1799 or 1\.799"):
        read("date;warehouse;sku;units;value\n2025-01-01;a;diesel;1;1,799 €")


ORDINARY = {
    "statuses": SALES.assign(
        status=["Shipped", "Delivered", "open"] * 20, customer_status=["gold", "new"] * 30
    ),
    "flags that are off": SALES.assign(cancelled=0, refunded_at=""),
    "notes": SALES.assign(note=["Returns to be collected", ""] * 30, state=["TX", "CA"] * 30),
    "order numbers": NUMBERED.assign(**{"Order No.": NUMBERED["Order No."] // 2}),
    "bulk discounts": SALES.assign(value=(SALES.value * SALES.units**-0.1).round(2)),
    "accents": SALES.replace({"Bath": "Växjö", "Hull": "São João", "York": "Љубљана", "jam": "Jäätelö"}),
    "steady sites": SALES.assign(units=SALES.warehouse.map({"Bath": 1000, "Hull": 2000, "York": 3000})),
    "a till": TILL,
    "a row for each unit": TILL.assign(units=1),
    "one shop": ONE_SHOP.assign(
        aisle=ONE_SHOP.sku.map({"oats": "A", "jam": "B"}),
        weather=np.repeat(["wet", "dry"], 10),
        customer=list("abcde") * 4,
        seq=range(20),
        margin=np.arange(20) % 3 + 0.5,
    ),
    "weekdays only": SALES[pd.to_datetime(SALES.date).dt.day_of_week < 5],
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_an_ordinary_export_needs_no_setting(kind):
    assert summary(saved(ORDINARY[kind])).units == ORDINARY[kind].units.sum()


def test_nor_do_files_that_follow_one_another_or_share_their_days(tmp_path):
    for name, frame in (
        ("may 1", ONE_SHOP[:11]),
        ("may 2", ONE_SHOP[11:]),
        ("web", SALES[::2]),
        ("wholesale", SALES[1::2]),
    ):
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    assert units_of(Scenario.from_history("may*")) == units_of(read(saved(ONE_SHOP)))
    assert units_of(Scenario.from_history("w*")) == units_of(read(saved(SALES)))


def test_a_file_of_version_2_plays_as_it_did_and_warns():
    with pytest.warns(HistoryWarning, match="line 62.*may not be demand"):
        scenario = read(with_more("status", "shipped", "cancelled"), format_version=2)
    assert sum(map(sum, units_of(scenario).values())) == SALES.units.sum() + 100
    assert read(saved(SALES.rename(columns={"value": "total"})), format_version=2).skus["jam"].value == 10
