"""Exports that invite a wrong demand. Each gives the true one, or a message with a line and a setting."""

import pytest

from supplymind import ScenarioError
from supplymind.history import delimited
from tests.supplymind.history.files import CLEAN, HEADER, read, summary, units_of


def rows(*cells, header=HEADER):
    """The nth row is on the nth day."""
    return header + "".join(f"2025-01-{day:02},{each}\n" for day, each in enumerate(cells, 1))


def with_column(header, *cells):
    return rows(*(f"a,milk,{each}" for each in cells), header=f"date,warehouse,sku,units,{header}\n")


def counted(*rounds):
    return "round,warehouse,sku,units\n" + "".join(f"{n},a,milk,{2**i}\n" for i, n in enumerate(rounds))


def milk(text, **settings):
    return units_of(read(text, **settings))["a", "milk"]


@pytest.mark.parametrize(
    "notes", [('"rush', "", "", "ok"), ('"rush', '"soon', "", ""), ('"rush', "", "", '12"')]
)
def test_a_stray_quotation_mark_loses_no_row(notes):
    text = with_column("note", *(f"{n},{note}" for n, note in zip((1, 20, 300, 4000), notes, strict=True)))
    with pytest.raises(ScenarioError, match=r"line 2: a quotation mark.*history.quotes: false"):
        read(text)
    assert milk(text, quotes=False) == (1, 20, 300, 4000)


def test_a_cell_may_span_lines_and_later_lines_keep_their_numbers(monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_AT_ONCE", 1)
    text = (
        "Orders\n"
        + with_column("note", '1,"12 High St,\nFlat 2, London, UK"')
        + "2025-01-02,a,milk,1\n" * 999
    )
    assert milk(text + "2025-01-02,a,milk,1,,,,,,,,\n") == (1, 1000)
    for last, fault in ("many", "column 'units'"), ('1,"open', "quotation mark"), ("1,,,,,x", "9 cells"):
        with pytest.raises(ScenarioError, match=f"line 1004.*{fault}"):
            read(f"{text}2025-01-02,a,milk,{last}\n")


ORDERS = ["2025-01-01,a,milk,3,2", "2025-01-01,a,rice,4,2", "2025-01-02,b,milk,1,2"]
SUMS = {
    "of a day": {2: "2025-01-01,a,Total,7,", 3: "2025-01-02,b,Total,1,"},
    "above its rows": {0: "2025-01-01,a,Subtotal:,7,", 2: "2025-01-02,b,Subtotal:,1,"},
    "of all sites": {3: "2025-01-02,All,milk,4,\n2025-01-02,All,rice,4,"},
    "of a site, and of all": {2: "2025-01-01,a Total,,7,", 3: "2025-01-02,Grand Total,Grand Total,8,"},
    "in the column of dates": {3: "January total,a,milk,3,"},
    "in German": {2: "2025-01-01,a,Zwischensumme,7,", 3: "Gesamtergebnis,,,8,"},
    "in Japanese": {3: "2025-01-02,合計,合計,8,"},
}


@pytest.mark.parametrize("kind", SUMS)
def test_a_row_of_sums_is_left_out(kind):
    lines = [line for at in range(4) for line in (SUMS[kind].get(at), *ORDERS[at : at + 1]) if line]
    assert read(HEADER + "\n".join(lines)) == read(HEADER + "\n".join(ORDERS))


def test_a_product_may_be_called_total():
    assert summary(HEADER + "\n".join([*ORDERS, "2025-01-01,a,Colgate Total,2,2"])).warnings == []
    text = HEADER + "\n".join([*ORDERS, "2025-01-01,a,Total,2,2"])
    with pytest.raises(ScenarioError, match=r"line 5, column 'sku': 'Total' may be a sum.*accept: sums"):
        read(text)
    assert summary(text, accept="sums").units == 10


@pytest.mark.parametrize(
    "second",
    [
        "date,warehouse,sku,value,units\n2025-01-02,a,milk,20,4",
        "\ufeffUnits,Note,SKU,Date,Warehouse,Clerk,Value\n4,x,milk,2025-01-02,a,y,20",
        "sku,units,warehouse,date\nmilk,4,a,2025-01-02",
    ],
)
def test_each_of_two_joined_exports_is_read_by_its_own_header(second):
    assert milk(rows("a,milk,3,20") + second) == (3, 4)


@pytest.mark.parametrize(
    ("units", "left"),
    [
        ((3, 5000, -5000, 4), (3, 0, 0, 4)),
        ((5000, 4, -5000), (0, 4, 0)),
        ((5, 3, -4, 2), (4, 0, 0, 2)),
        ((-2, 5, 1, -9, 1), (0, 0, 0, 0, 1)),
    ],
)
def test_a_return_is_taken_off_the_order_that_it_undoes(units, left):
    text = rows(*(f"a,milk,{n},2" for n in units)) + "2025-01-01,b,milk,7,2\n"
    newest_first = HEADER + "".join(reversed(text.splitlines(keepends=True)[1:]))
    assert units_of(read(text, net_returns=True)) == {
        ("a", "milk"): left,
        ("b", "milk"): (7, *[0] * (len(left) - 1)),
    }
    assert milk(newest_first, net_returns=True) == left


def test_a_return_after_the_last_round_still_counts_and_keeps_the_price():
    text = rows("a,milk,10,30", "a,milk,-4,-12")
    scenario = read(text, net_returns=True, rounds=1, columns={"total": "value"})
    assert scenario.recorded_demand["a"]["milk"].model_dump() == {"units": (6,), "values": (3,)}


STATUS = with_column("status", "3,shipped", "500,Cancelled", "1,open")


def test_filters_keep_or_drop_rows_by_any_column():
    assert milk(STATUS, where={"status": "shipped"}) == (3,)
    assert milk(STATUS, where={"Status": ["SHIPPED", "op*"], "sku": "milk"}) == (3, 0, 1)
    assert milk(STATUS + "never,,,many,cancelled", where_not={"status": "cancelled"}) == (3, 0, 1)
    assert milk(STATUS, ignore="status") == (3, 500, 1)


def test_measures_are_converted_and_the_value_with_them():
    for text in rows("a,milk,2 BOX,24", "a,milk,3 PCS,2"), with_column("value,UoM", "2,24,box", "3,2,ea"):
        scenario = read(text, unit_sizes={"Box": 12})
        assert scenario.recorded_demand["a"]["milk"].model_dump() == {"units": (24, 3), "values": (2, 2)}
    assert summary(rows("a,milk,2 BOX,2", "a,ham,3 kg,2", "a,milk,1 BOX,2")).units == 6


def test_units_are_scaled_and_what_is_rounded_off_is_carried_on():
    scenario = read(rows("a,milk,1.5,200", "a,milk,2.25,200"), scale=100)
    assert scenario.recorded_demand["a"]["milk"].model_dump() == {"units": (150, 225), "values": (2, 2)}
    assert milk(rows(*["a,milk,0.4,2"] * 5), scale=1) == (0, 1, 0, 1, 0)
    assert milk(rows("a,milk,3000000,2"), scale=0.001) == (3000,)


@pytest.mark.parametrize(
    "rounds",
    [
        (202451, 202452, 202502),
        (202052, 202053, 202102),
        (202411, 202412, 202502),
        (20250130, 20250131, 20250202),
    ],
)
def test_rounds_that_carry_their_year_follow_one_another(rounds):
    assert milk(counted(*rounds)) == (1, 2, 0, 4)


@pytest.mark.parametrize(
    "weeks", [("2024-W52", "2025-W02"), ("2024W52", "2025W2"), ("KW 52/2024", "KW 2/2025")]
)
def test_weeks_are_rounds_of_a_week(weeks):
    assert milk(HEADER + f"{weeks[0]},a,milk,3,2\n{weeks[1]},a,milk,5,2") == (3, 0, 5)


@pytest.mark.parametrize(
    ("names", "encoding"), [(["Казань", "Москва", "молоко"], "cp1251"), (["大阪", "東京", "牛乳"], "cp932")]
)
def test_names_in_common_encodings(names, encoding):
    scenario = read(rows(f"{names[0]},{names[2]},3,2", f"{names[1]},{names[2]},3,2"), encoding)
    assert [*scenario.warehouses, *scenario.skus] == names


def test_any_other_encoding_can_be_named():
    text = rows("Wrocław,żur,3,2")
    with pytest.raises(ScenarioError, match=r"line 2.*history.encoding"):
        read(text, "cp1250")
    assert units_of(read(text, "cp1250", encoding="cp1250")) == {("Wrocław", "żur"): (3,)}


REFUSED = {
    rows("a,milk,2 BOX,2", "a,milk,3 PCS,2"): "line 3.*another measure than '2 BOX'.*history.unit_sizes",
    rows("a,milk,2,2", "a,milk,3 kg,2"): "line 3.*another measure",
    with_column("unit", "2,box", "3,pallet"): "line 3, column 'unit'.*unit_sizes.*history.ignore: unit",
    rows("a,milk,1,€2.00", "b,milk,1,¥300"): "line 3.*another currency than '€2.00'.*columns.value: false",
    rows("a,milk,1,$2", "a,tea,1,2 USD", "b,rice,1,CA$3"): "line 4.*another currency",
    with_column("value,Currency", "1,2,EUR", "1,300,JPY"): "line 3, column 'Currency'.*another currency",
    rows("a,milk,5,2", "a,milk,-5,2"): "line 3.*is negative. Set history.net_returns",
    rows("a,milk,1.5,2", "a,milk,2.25,2"): "line 2.*not a whole number. Set history.scale: 100",
    rows("a,milk,25000000,2"): "line 2.*over the limit.*history.scale: 0.01 or less",
    rows("a,milk,1,2", header="date,Store,sku,units,value\n"): "history.columns.warehouse to 'Store'",
    "warehouse,sku,2025-01-01\na,milk,1": "set history.wide: dates",
    "warehouse,sku,d_1,d_2\na,milk,1,2": "set history.wide: rounds",
    "date,warehouse,milk,rice\n2025-01-01,a,1,2": "set history.wide: skus",
    "date,sku,north,south\n2025-01-01,milk,1,2": "set history.wide: warehouses",
    CLEAN + "date,sku,units\n2025-02-03,tea,1": "line 6: there are columns for",
    CLEAN + ",north,Colgate Total,5,1": "line 6, column 'date': '' is not a date",
}


@pytest.mark.parametrize("text", REFUSED, ids=lambda text: REFUSED[text][:40])
def test_what_cannot_be_added_up_is_refused(text):
    with pytest.raises(ScenarioError, match=REFUSED[text]):
        read(text)
