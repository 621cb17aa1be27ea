from pathlib import Path

from supplymind import Scenario, summarize_history

HEADER = "date,warehouse,sku,units,value\n"
CLEAN = f"""{HEADER}\
2025-01-30,Köln,rice,1200,2.5
2025-01-30,Köln,rice,400,4.5
2025-01-31,north,tea,3,10
2025-02-02,Köln,rice,400,3
"""


def read(text, saved_in="utf-8", **settings):
    Path("orders.csv").write_bytes(text.encode(saved_in))
    return Scenario.from_history("orders.csv", **settings)


def summary(text, **settings):
    """Every row that was read is accounted for."""
    Path("orders.csv").write_bytes(text.encode())
    found = summarize_history("orders.csv", **settings)
    assert found.rows_read == found.rows_kept + found.left_out["rows"].sum()
    return found


def units_of(scenario):
    recorded = scenario.recorded_demand.items()
    return {(site, sku): series.units for site, by_sku in recorded for sku, series in by_sku.items()}
