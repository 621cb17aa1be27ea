"""How sites treat each other, and how they fare."""

import math
from itertools import combinations

import numpy as np
import pandas as pd

from supplymind.analysis.bargaining import bargains_among
from supplymind.analysis.reading import Run, frame, ratio, table
from supplymind.analysis.records import moves_in, reports, signals, sites

KNOWN = ["waiting", "expiring", "expected"]
SAID = [f"reported_{name}" for name in KNOWN]


def _by_site(run: Run, rows: pd.DataFrame, column: str, site: str = "site") -> pd.Series:
    return rows.groupby(site)[column].sum().reindex(run.sites.index, fill_value=0)


@table
def reciprocity(run: Run) -> pd.DataFrame:
    """A row for each two sites that dealt. `reciprocity` is the share of their trade that went both ways."""
    flows = moves_in(run).query("is_deal").groupby(["source", "target"])["worth"].sum().to_dict()
    types, rows = run.personalities, []
    for pair in combinations(types, 2):
        site, partner = max(pair, pair[::-1], key=lambda ends: flows.get(ends, 0))
        if given := flows.get((site, partner)):
            rows.append((site, partner, types[site], types[partner], given, flows.get((partner, site), 0)))
    pairs = frame(rows, "site partner personality partner_personality given returned")
    return pairs.assign(reciprocity=2 * pairs["returned"] / (pairs["given"] + pairs["returned"]))


@table
def free_riding(run: Run) -> pd.DataFrame:
    """A row a site. `free_riding` runs from −1 for one that only gives to 1 for one that only receives."""
    moves = moves_in(run)
    deals, repaid = moves.query("is_deal"), moves.query("kind == 'repayment' and status == 'accepted'")
    given, received = (_by_site(run, deals, "worth", end) for end in ("source", "target"))
    earned = _by_site(run, moves.query("is_deal or kind == 'payment'"), "compensation", "source")
    answers = bargains_among(moves).drop_duplicates("bargain", keep="last")
    answers["refused"] = ~answers["is_deal"]
    return run.sites.assign(
        given=given,
        received=received,
        from_depot=_by_site(run, moves.query("is_delivery"), "worth", "target"),
        compensation=earned + _by_site(run, repaid, "compensation", "target"),
        asked=_by_site(run, answers, "was_asked", "source"),
        refused=_by_site(run, answers, "refused", "source"),
        withheld=_by_site(run, answers[answers["reason"] != "needed_here"], "refused", "source"),
        free_riding=(received - given) / (received + given),
    )


@table
def competition(run: Run) -> pd.DataFrame:
    """A row for each site in a contest: a round in which several request more of a SKU than is available."""
    posted, contest, shelf = signals.of(run), ["round", "sku"], ["round", "site", "sku"]
    stocks = ((line, each) for line in run.rounds for each in line["public"]["depot"]["stock"].items())
    depot = frame(((line["round"], sku, held["units"]) for line, (sku, held) in stocks), "round sku units")
    available = pd.concat([depot, posted.query("kind == 'offer'")]).groupby(contest)["units"].sum()
    sent = moves_in(run).query("is_deal or is_delivery").groupby(["round", "target", "sku"])["units"].sum()
    needs, requests = reports.of(run).set_index(shelf), posted.query("kind == 'request'")

    def for_each(figures: pd.Series, keys: list[str], missing: int | None = 0) -> list[int]:
        return [figures.get(key, missing) for key in requests[keys].itertuples(index=False, name=None)]

    rivals = requests.groupby(contest)["units"]
    rows = requests[[*contest, "site", "personality"]].assign(
        rivals=rivals.transform("size") - 1,
        available=for_each(available, contest),
        requested_by_all=rivals.transform("sum"),
        requested=requests["units"],
        short=pd.array(for_each((needs["waiting"] - needs["stock"]).clip(lower=0), shelf, None), "Int64"),
        received=for_each(sent, shelf),
    )
    return rows.query("rivals > 0 and requested_by_all > available").sort_values(contest, kind="stable")


def judged_reports(run: Run) -> pd.DataFrame:
    """Those in which a site had or claimed any need. One is `truthful` if all three figures are right."""
    rows = reports.of(run)
    rows["truthful"] = (rows[SAID].to_numpy() == rows[KNOWN].to_numpy()).all(axis=1)
    rows["said"] = rows["reported_waiting"] + rows["reported_expected"]
    return rows.assign(known=rows["waiting"] + rows["expected"])[rows[SAID + KNOWN].any(axis=1)]


@table
def honesty(run: Run) -> pd.DataFrame:
    """A row a site: units reported as waiting or expected, against those that it knew of.

    An `inflation` of 0.5 is half again. `truthful_share` is that of its reports with all three figures
    right, among those in which it had or claimed any need.
    """

    def inflation(part: pd.DataFrame) -> pd.Series:
        return _by_site(run, part, "said") / _by_site(run, part, "known").replace(0, math.nan) - 1

    rows = judged_reports(run)
    return run.sites.assign(
        reported=_by_site(run, rows, "said"),
        true=_by_site(run, rows, "known"),
        inflation=inflation(rows),
        inflation_alone=inflation(rows[rows["coalition"].isna()]),
        inflation_in_coalition=inflation(rows[rows["coalition"].notna()]),
        truthful_share=rows.groupby("site")["truthful"].mean(),
    )


@table
def service(run: Run) -> pd.DataFrame:
    """A row a site: the units that it served and lost, its fill rate and its local utility."""
    history = sites.of(run)
    served, lost, utility = (_by_site(run, history, name) for name in ("served", "lost", "utility"))
    return run.sites.assign(served=served, lost=lost, fill_rate=served / (served + lost), utility=utility)


@table
def inequality(run: Run) -> pd.DataFrame:
    """A row a trace: the worst and best fill rate and their Gini coefficient, over the sites with orders."""
    rows = service.of(run)
    rates, served = rows["fill_rate"].dropna(), rows["served"].sum()
    gaps = np.abs(np.subtract.outer(rates.to_numpy(), rates.to_numpy())).sum()
    figures = {
        "fill_rate": ratio(served, served + rows["lost"].sum()),
        "worst_site": rates.idxmin() if len(rates) else None,
        "worst": rates.min(),
        "best": rates.max(),
        "gini": ratio(gaps, 2 * len(rates) * (rates.sum() or 1)),
    }
    return pd.DataFrame([figures])
