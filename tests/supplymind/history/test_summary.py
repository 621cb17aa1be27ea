import io
import json
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from supplymind import summarize_history
from supplymind.harness.commands.cli import main
from tests.supplymind.history.files import summary

ORDERS = """Export of 1 March
Day;Shop;sku;units;value;status
30.01.2025;north;rice;1.200;2,5;done
30.01.2025;north;rice;400;4,5;done

31.01.2025;[red]sou\u202eth;tea;3;10;done
02.02.2025;north;rice;900;3;cancelled
02.02.2025;north;rice;0;3;done
Total;;;2503;;
"""
COLUMNS = {"date": "day", "warehouse": "shop"}


def test_it_accounts_for_every_row():
    found = summary(ORDERS, columns=COLUMNS, where_not={"status": "cancelled"})
    assert (found.rows_read, found.rows_kept, found.units, found.value) == (8, 3, 1603, 3000 + 1800 + 30)
    assert found.left_out["first"].to_dict() == {
        "above the header": "the top",
        "empty": "line 5",
        "history.where_not: status": "line 7",
        "no units": "line 8",
        "a sum of other rows": "line 9",
    }
    assert found.rounds.to_dict() == {"2025-01-30": 1600, "2025-01-31": 3, "2025-02-01": 0, "2025-02-02": 0}
    assert found.skus["value of a unit"].to_dict() == {"rice": 3, "tea": 10}
    assert found.largest_rows["units"].to_dict() == {"line 3": 1200, "line 4": 400, "line 6": 3}
    assert found.columns["date"] == "column 'Day', day_first"


def test_the_command_takes_a_file_with_settings_or_a_scenario(capsys):
    Path("orders.csv").write_text(ORDERS)
    Path("mine.json").write_text(
        json.dumps({"history": {"file": "orders.csv", "columns": COLUMNS}, "rounds": 2})
    )

    def printed(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["history", *arguments])
        assert stop.value.code == 0
        return capsys.readouterr().out

    settings = "--set columns.date=Day --set history.columns.warehouse=Shop --set ignore=status"
    text = printed("orders.csv", *settings.split())
    assert text == f"{summarize_history('orders.csv', columns=COLUMNS, ignore='status')}\n"
    assert all(part in text for part in ("2,503", "2025-02-02", "[red]sou th", "In-sample"))
    assert json.loads(printed("mine.json", "--json", "--set", "largest_skus=1"))["units"] == 1600


def test_it_prints_where_output_is_windows_1252():
    found = summary("date,warehouse,sku,units\n2025-01-01,Köln,米,3\n2025-01-03,Köln,米,9\n")
    with redirect_stdout(output := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)):
        print(found)
    assert all(part in output.buffer.getvalue() for part in (b"K\xf6ln", rb"\u7c73", b"-_@"))
