"""Why a policy lost: where the welfare went, and the skills behind it, beside another on the same cases."""

import os
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from supplymind.analysis.diagnosis.losses import LEVERS, Losses, Missed
from supplymind.analysis.diagnosis.skills import SKILLS, TOLERATED, measure
from supplymind.analysis.diagnosis.talks import FINDINGS, costs_of, rates, tally
from supplymind.analysis.diagnosis.truth import Truth
from supplymind.analysis.reading import Run, Span, each_run, frame, naming_policies, ratio, stack
from supplymind.harness.core.lineups import Partners
from supplymind.harness.core.policies import PolicyLike, marked, short_label
from supplymind.harness.core.statistics import bootstrap_interval
from supplymind.harness.display.console import one_line
from supplymind.harness.episode import Episode, Trace, Traces, each_trace
from supplymind.harness.errors import UsageError

Row = tuple[Any, ...]  # of `skills`

SKILL = "skill episodes amount unit share versus_share excess low high flaw finding"
DEFAULT_VERSUS = "informed"
TALKS_VERSUS = "adaptive"  # `informed` is told who lies and what each site takes, which no advice can teach
WIDTH = 110
SLIGHT = 0.1  # of the other policy's losses: a smaller gap is too slight to be laid wholly to a skill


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
        losses, rounds = Losses(truth), [now for now in range(truth.rounds) if now in span]
        self.amounts = {place: float(amount) for place, amount in losses.amounts.items() if place[0] in span}
        self.figures, self.talks = measure(truth, losses, rounds), tally(truth, rounds)
        self.has_talks = truth.network.scenario.has_talks
        self.missed = frame((deal for deal in losses.missed if deal.round in span), " ".join(Missed._fields))


def diagnose(
    traces: Traces,
    versus: PolicyLike | Traces | None = None,
    *,
    rounds: Span = None,
    partners: Partners | None = None,
) -> Diagnosis:
    """`versus` is a policy, which plays each case anew, or its traces of those cases. None is `informed`,
    and for the skills of the talks `adaptive`.

    It plays among the traces' own partners. Give these as `partners` unless they are built in.
    """
    versus_cases = _Versus(DEFAULT_VERSUS if versus is None else versus, partners)
    talkers = _Versus(TALKS_VERSUS, partners) if versus is None else versus_cases
    welfare, missed, labels, compared = [], [], [], []
    for run in each_run(traces, rounds):
        if run.trace.seat:
            raise UsageError(f"{run.trace} grades {run.trace.seat}; only an orchestrator can be diagnosed")
        with run.reading():
            own, other = _Examined(run.trace, run.span), versus_cases.on(run)
            talker = talkers.on(run) if own.has_talks else own
        places = sorted(own.amounts.keys() | other.amounts.keys())
        lost, versus_lost = (np.array([each.amounts.get(at, 0.0) for at in places]) for each in (own, other))
        rows = frame(places, "round site lever").assign(lost=lost, versus_lost=versus_lost)
        welfare.append(run.labelled(rows.assign(gap=lost - versus_lost)))
        missed.append(run.labelled(own.missed))
        labels.append(run.labels)
        compared.append((own, other, talker))
    names, skills = naming_policies(pd.DataFrame(labels))["policy"], []
    for policy, places in names.groupby(names, sort=False).groups.items():
        owns, others, talking = zip(*(compared[place] for place in places), strict=True)
        found = [*_skills(owns, others, versus_cases.name), *_talk_skills(owns, talking, talkers.name)]
        rows = frame(((policy, *row) for row in found), f"policy {SKILL}")
        if "haggling" in rows["skill"].array:  # which says what the prices cost, if anything
            rows.loc[rows["skill"] == "overpaying", "flaw"] = False
        skills.append(rows.sort_values("excess", ascending=False, kind="stable"))
    return Diagnosis(versus_cases.name, stack(welfare), stack(skills), stack(missed))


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


def _skills(owns: Sequence[_Examined], others: Sequence[_Examined], versus: str) -> Iterator[Row]:
    own, other = (pd.concat(dict(enumerate(each.figures for each in side))) for side in (owns, others))
    for name, skill in SKILLS.items():
        mine, theirs = (side.xs(name, level="skill").groupby(level=0).sum() for side in (own, other))
        share, usual = (ratio(*side.sum()) for side in (mine, theirs))
        # Over the larger whole, so that one bad deal among hardly any does not make a flaw.
        whole = max(mine["whole"].mean(), theirs["whole"].mean()) or 1
        excesses, amount = (mine["part"] - np.nan_to_num(usual) * mine["whole"]) / whole, mine["part"].mean()
        shown = f"{amount:,.{int(amount < 10)}f}".removesuffix(".0")
        finding = skill.finding.format(amount=shown, share=f"{np.nan_to_num(share):.0%}")
        if amount and skill.mostly:
            most = own.xs(name, level="skill").groupby("name")["part"].sum().idxmax()
            finding += f", above all {skill.mostly.format(name=most)}"
        finding += f". For {versus} it is {np.nan_to_num(usual):.0%}."
        yield _row(name, amount, skill.unit, (share, usual), excesses, skill.tolerated, finding)


def _talk_skills(owns: Sequence[_Examined], others: Sequence[_Examined], versus: str) -> Iterator[Row]:
    """Each is a part of the gap in welfare, which together they never exceed."""
    own, other = (pd.DataFrame([each.talks for each in side]).astype(float) for side in (owns, others))
    lost, versus_lost = (fmean(sum(each.amounts.values()) for each in side) for side in (owns, others))
    costs, gap = costs_of(own, other), max(0.0, lost - versus_lost)
    costs *= min(1.0, gap / (costs.mean().clip(lower=0).sum() or 1))
    whole = max(gap, SLIGHT * abs(versus_lost)) or 1
    for name, each in costs.items():
        amount, (words, forms) = max(0.0, each.mean()), FINDINGS[name]
        mine, theirs = ([form.format(**rates(side)) for form in forms] for side in (own, other))
        finding = f"This costs it about {amount:,.0f} in welfare. {words.format(*mine)}. "
        finding += f"For {versus} it is {' and '.join(theirs)}."
        yield _row(name, amount, "welfare", (amount / whole, 0.0), each / whole, TOLERATED, finding)


def _row(
    skill: str, amount: float, unit: str, shares: Any, excesses: pd.Series, tolerated: float, finding: str
) -> Row:
    excess, (low, high) = excesses.mean(), bootstrap_interval(excesses)
    return skill, len(excesses), amount, unit, *shares, excess, low, high, bool(excess > tolerated), finding
