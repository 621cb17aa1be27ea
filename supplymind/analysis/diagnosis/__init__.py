"""Why a policy lost: where the welfare went, and the skills behind it, beside another on the same cases."""

import os
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from supplymind.analysis.declared import memberships
from supplymind.analysis.diagnosis.losses import LEVERS, Losses, Missed
from supplymind.analysis.diagnosis.skills import SKILLS, Measures, measure
from supplymind.analysis.diagnosis.truth import Truth
from supplymind.analysis.reading import Run, Span, each_run, frame, naming_policies, ratio
from supplymind.harness.core.lineups import Partners
from supplymind.harness.core.policies import PolicyLike, marked, short_label
from supplymind.harness.core.statistics import bootstrap_interval
from supplymind.harness.display.console import one_line
from supplymind.harness.episode import Episode, Trace, Traces, each_trace
from supplymind.harness.errors import UsageError
from supplymind.harness.traces.lines import Json

DEFAULT_VERSUS = "informed"
WIDTH = 110


class Lost(NamedTuple):
    round: int
    site: str
    lever: str
    lost: float
    versus_lost: float
    gap: float  # what the other policy did better here


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """Print it for the findings in words."""

    versus: str
    welfare: pd.DataFrame  # a row a trace, round, site and lever. A trace's gaps sum to its welfare's.
    skills: pd.DataFrame  # a row a policy and skill, the worst first
    missed: pd.DataFrame  # a row for each gainful deal that was not made

    @property
    def flaws(self) -> pd.DataFrame:
        return self.skills[self.skills["flaw"]]

    def gaps(self, by: str = "lever") -> pd.DataFrame:
        """The welfare lost against the other policy in a mean episode, with a column for each policy."""
        if by not in ("lever", "site", "round"):
            raise UsageError(f"by must be 'lever', 'site' or 'round', not {by!r}")
        episodes = self.skills.groupby("policy", sort=False)["episodes"].max()
        sums = naming_policies(self.welfare).groupby([by, "policy"])["gap"].sum()
        gaps = sums.unstack(fill_value=0).reindex(columns=episodes.index, fill_value=0) / episodes
        return gaps.reindex([lever for lever in LEVERS if lever in gaps.index]) if by == "lever" else gaps

    def __repr__(self) -> str:
        def paragraph(policy: str) -> str:
            lines = map(one_line, self._lines(policy))
            return "\n".join(textwrap.fill(line, WIDTH, subsequent_indent="  ") for line in lines)

        return "\n\n".join(map(paragraph, self.skills["policy"].unique()))

    def _lines(self, policy: str) -> Iterator[str]:
        skills, levers = self.skills[self.skills["policy"] == policy], self.gaps("lever")[policy]
        gap, episodes = levers.sum(), skills["episodes"].max()
        over = f"an episode, over {episodes} episodes" if episodes > 1 else "in this episode"
        yield f"{policy} is {abs(gap):,.0f} {'behind' if gap >= 0 else 'ahead of'} {self.versus} {over}."
        for by, gaps in ("lever", levers), ("site", self.gaps("site")[policy]):
            if len(largest := gaps[gaps >= 0.5].nlargest(3)):
                listed = ", ".join(f"{name} {each:,.0f}" for name, each in largest.items())
                yield f"It loses most, by {by}: {listed}."
        for row in skills[skills["flaw"]].itertuples():
            yield f"- {row.skill}: {row.finding}"
        if not skills["flaw"].any():
            yield f"No skill falls clearly short of {self.versus}."


class _Examined:
    """Those rounds of one trace."""

    def __init__(self, trace: Trace, span: range) -> None:
        truth = Truth(trace)
        losses = Losses(truth)
        self.amounts = {place: float(amount) for place, amount in losses.amounts.items() if place[0] in span}
        self.measures = measure(truth, losses, [now for now in range(truth.rounds) if now in span])
        self.missed = [deal for deal in losses.missed if deal.round in span]


def diagnose(
    traces: Traces,
    versus: PolicyLike | Traces | None = None,
    *,
    rounds: Span = None,
    partners: Partners | None = None,
) -> Diagnosis:
    """`versus` is a policy, which plays each case anew, or its traces of those cases. None is `informed`.

    It plays among the traces' own partners. Give these as `partners` unless they are built in.
    """
    versus_cases = _Versus(DEFAULT_VERSUS if versus is None else versus, partners)
    welfare, missed, labels, pairs = [], [], [], []
    for run in each_run(traces, rounds):
        if run.trace.seat:
            raise UsageError(f"{run.trace} grades {run.trace.seat}; only an orchestrator can be diagnosed")
        with run.reading():
            own, other = _Examined(run.trace, run.span), versus_cases.on(run)
        for place in sorted(own.amounts.keys() | other.amounts.keys()):
            mine, theirs = own.amounts.get(place, 0.0), other.amounts.get(place, 0.0)
            welfare.append((*run.labels, *place, mine, theirs, mine - theirs))
        missed += [(*run.labels, *deal) for deal in own.missed]
        labels.append(run.labels[-2:])
        pairs.append((own.measures, other.measures))
    names = naming_policies(pd.DataFrame(labels, columns=["policy", "privileged"]))["policy"]
    skills = [
        row
        for policy, places in names.groupby(names, sort=False).groups.items()
        for row in _skills(policy, versus_cases.name, [pairs[place] for place in places])
    ]
    return Diagnosis(versus_cases.name, frame(welfare, Lost), pd.DataFrame(skills), frame(missed, Missed))


def for_report(trace: Trace) -> Json:
    """Why members left their coalitions; and an orchestrator's diagnosis, or why it has none."""
    exits = memberships(trace).dropna(subset="cause")
    causes = {"causes": {f"{row.coalition} {row.site}": row.cause for row in exits.itertuples()}}
    if trace.seat:
        return causes
    try:
        diagnosis = diagnose(trace)
    except UsageError as error:
        return causes | {"obstacle": str(error).replace(str(trace.path), "the trace")}
    levers, rounds = (diagnosis.gaps(by).iloc[:, 0] for by in ("lever", "round"))
    skills = diagnosis.skills[["skill", "share", "versus_share", "flaw", "finding"]]
    return causes | {
        "versus": diagnosis.versus,
        "summary": next(diagnosis._lines(str(levers.name))),
        "skills": skills.fillna(0).to_dict("records"),
        "levers": levers.to_dict(),
        "rounds": rounds.reindex(range(len(trace.rounds)), fill_value=0).cumsum().tolist(),
    }


class _Versus:
    """Each case is examined once, however many policies played it."""

    def __init__(self, versus: Any, partners: Partners | None) -> None:
        self._policy, self._partners, self.name = None, partners, ""
        self._traces: dict[Any, Any] = {}  # or their files, so that hundreds need not fit in memory
        self._examined: dict[Any, _Examined] = {}
        if not _are_traces(versus):
            self._policy = versus
            return
        is_stored = isinstance(versus, str | os.PathLike)
        for run in each_run(versus, None):
            self._traces[_case_of(run.trace)] = run.trace.path if is_stored else run.trace
            if self.name not in ("", name := _name_of(run.trace)):
                raise UsageError(f"versus takes the traces of one policy, and has {self.name} and {name}")
            self.name = name

    def on(self, run: Run) -> _Examined:
        trace, case = run.trace, _case_of(run.trace)
        if (key := (case, len(trace.rounds))) not in self._examined:
            if self._policy is not None:
                other = trace.fork(0, policy=self._policy, partners=self._partners).trace
            elif case in self._traces:
                [other] = each_trace(self._traces[case])
            else:
                raise UsageError(f"versus has no trace of the case of {trace}")
            if len(other.rounds) < len(trace.rounds):
                raise UsageError(f"{other} is shorter than {trace}")
            self.name = _name_of(other)
            as_long = Trace(other.header, other.rounds[: len(trace.rounds)], None, other.path)
            self._examined[key] = _Examined(as_long, run.span)
        return self._examined[key]


def _are_traces(versus: Any) -> bool:
    if isinstance(versus, str | os.PathLike):
        return os.path.isdir(versus) or ".jsonl" in os.path.basename(versus)  # noqa: PTH112, PTH119
    return isinstance(versus, Trace | Episode) or not callable(versus)


def _case_of(trace: Trace) -> tuple[Any, ...]:
    return trace.task.scenario.fingerprint(), trace.case.seed, tuple(sorted(trace.partners.items()))


def _name_of(trace: Trace) -> str:
    label = trace.policy or "unnamed"
    return marked(short_label(label, [label]), trace.privileged)


def _skills(policy: str, versus: str, every_pair: list[tuple[Measures, Measures]]) -> list[Json]:
    rows = []
    for name, skill in SKILLS.items():
        if not (pairs := [(own[name], other[name]) for own, other in every_pair if name in own]):
            continue
        figures = [(own.amount, own.whole, other.amount, other.whole) for own, other in pairs]
        amounts, wholes, other_amounts, other_wholes = np.transpose(figures)
        share, usual = ratio(amounts.sum(), wholes.sum()), ratio(other_amounts.sum(), other_wholes.sum())
        # Over the larger whole, so that one bad deal among hardly any does not make a flaw.
        excesses = (amounts - np.nan_to_num(usual) * wholes) / (max(wholes.mean(), other_wholes.mean()) or 1)
        low, high = bootstrap_interval(excesses)
        parts = sum((own.parts for own, _ in pairs), Counter[str]())
        finding = skill.finding.format(
            amount=f"{amounts.mean():,.{int(amounts.mean() < 10)}f}".removesuffix(".0"),
            share=f"{np.nan_to_num(share):.0%}",
        )
        if parts and skill.mostly:
            finding += f", above all {skill.mostly.format(name=parts.most_common(1)[0][0])}"
        rows.append(
            {
                "policy": policy,
                "skill": name,
                "episodes": len(pairs),
                "amount": amounts.mean(),
                "unit": skill.unit,
                "share": share,
                "versus_share": usual,
                "excess": excesses.mean(),
                "low": low,
                "high": high,
                "flaw": bool(excesses.mean() > skill.tolerated),
                "finding": f"{finding}. For {versus} it is {np.nan_to_num(usual):.0%}.",
            }
        )
    return sorted(rows, key=lambda row: -cast(float, row["excess"]))
