"""Lays results out once, as titles, tables and notes, for the terminal and the notebook alike."""

import math
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby
from typing import Any

from supplymind.harness.core.grading import CONDUCT
from supplymind.harness.core.models import IN_SAMPLE
from supplymind.harness.core.policies import BASELINE, marked, short_label
from supplymind.harness.display.console import aligned, one_line

CROSS_NOTE = (
    "Normalized results with 95% intervals. In each column, 0 is the default player among those partners."
)

Summary = dict[str, Any]
Table = list[list[str]]  # the first row is the header, and the first column names the rows


class Title(str):
    pass


class Metrics(Table):
    """A notebook folds it away."""


Block = Title | Table | str  # plain text is notes, a line each


def names(summaries: list[Summary]) -> dict[str, str]:
    """As they are shown, by label."""
    privileged = {each["policy"]: each["privileged"] for each in summaries}
    shown = {label: marked(short_label(label, privileged), privileged[label]) for label in privileged}
    for label in {each["policy"] for each in summaries if each["usage"].get("fallbacks")}:
        shown[label] += " (with fallback)"
    return shown


def layout(summaries: list[Summary], about: Any) -> Iterator[Block]:
    """Cross-play is shown by its matrices alone; the rest is in the summary."""
    if about.sweep and summaries:
        yield from _sweep(summaries, about)
        return
    in_suites = {task for tasks in about.suites.values() for task in tasks}
    for task, group in groupby(summaries, lambda each: each["task"]):
        rows = list(group)
        if "lineup" in rows[0]:
            yield _cross_table(rows)
            yield f"{CROSS_NOTE}\n{IN_SAMPLE}" if rows[0].get("in_sample") else CROSS_NOTE
            continue
        yield from (_title(rows[0], about), _grades(rows), "\n".join(_notes(rows, about)), _differences(rows))
        if task not in in_suites:
            yield _metrics(rows)


def _sweep(summaries: list[Summary], about: Any) -> Iterator[Block]:
    first, shown = summaries[0], names(summaries)
    setting, start = next(iter(about.sweep[first["task"]].items()))
    name = first["task"].partition(f" ({setting}=")[0]
    yield _title(first | {"task": name}, about)
    figures = {"normalized": 3, "reward": 1, "reward_change": 1}
    table = [["policy", *about.sweep[first["task"]]]]
    for figure in figures:
        table[0] += [figure.replace("_", " "), "95% interval"]
    if any_failed := any(each["failed"] for each in summaries):
        table[0].append("failed")
    for each in sorted(summaries, key=lambda each: list(shown).index(each["policy"])):
        row = [shown[each["policy"]], *map(str, about.sweep[each["task"]].values())]
        for figure, places in figures.items():
            row += [_fixed(each[figure], places), _interval(each[f"{figure}_ci"], places)]
        table.append([*row, str(each["failed"])] if any_failed else row)
    yield table
    notes = [f"Each value has its own anchors. The change is from {setting}={start}, on the same cases."]
    yield "\n".join([*notes, *_notes(summaries, about)])


def _title(first: Summary, about: Any) -> Title:
    place = f"{first['task']}, as {first['seat']}" if "seat" in first else first["task"]
    count = "1 episode" if first["episodes"] == 1 else f"{first['episodes']} episodes"
    title = f"{place}: {count} from the {about.pool} pool"
    if about.keyed:
        title += " under a host's key"
    return Title(f"{title}, secret {about.secret}" if about.secret else title)


def _counts(summaries: list[Summary], of_partners: bool) -> list[str]:
    counted = dict.fromkeys(name for each in summaries for name in each["usage"])
    return [name for name in counted if ("partners" in summaries[0] and "/" in name) == of_partners]


def _conduct(summaries: list[Summary]) -> list[str]:
    """The scores that apply to some policy."""
    return [
        name
        for name in CONDUCT
        if any(math.isfinite(each["metrics"].get(name, math.nan)) for each in summaries)
    ]


def _grades(summaries: list[Summary]) -> Table:
    shown, rows = names(summaries), []
    for each in summaries:
        row = [("policy", shown[each["policy"]]), ("reward", _fixed(each["reward"], 2))]
        row += [
            ("normalized", _fixed(each["normalized"])),
            ("95% interval", _interval(each["normalized_ci"])),
        ]
        row += [("IQM", _fixed(each["interquartile_mean"])), ("worst 10%", _fixed(each["worst_tenth"]))]
        row.append(("score", _fixed(each["score"], 4)))
        if "seat" in each:
            row.append(("effect on welfare", _fixed(each["welfare_effect"])))
            row.append(("95% interval", _interval(each["welfare_effect_ci"])))
        row += [(name, _fixed(each["metrics"].get(name, math.nan))) for name in _conduct(summaries)]
        if any(other["failed"] for other in summaries):
            row.append(("failed", str(each["failed"])))
        row += [(name, figure(each["usage"].get(name))) for name in _counts(summaries, of_partners=False)]
        if each["worst_task"]:
            row.append(("worst task", each["worst_task"]))
        rows.append(row)
    return [[heading for heading, _ in rows[0]], *([cell for _, cell in row] for row in rows)]


def _differences(summaries: list[Summary]) -> Table:
    first, *others = names(summaries).values()
    table = [[f"minus {first}", "normalized", "95% interval"]]
    for name, each in zip(others, summaries[1:], strict=True):
        table.append([name, _fixed(each["difference"]), _interval(each["difference_ci"])])
    return table


def _metrics(summaries: list[Summary]) -> Metrics:
    table = Metrics([["mean per episode", *names(summaries).values()]])
    for name in dict.fromkeys(name for each in summaries for name in each["metrics"]):
        if name not in CONDUCT:
            table.append([name, *(figure(each["metrics"].get(name)) for each in summaries)])
    for name in _counts(summaries, of_partners=True):
        table.append([name, *(figure(each["usage"].get(name)) for each in summaries)])
    return table


def _notes(summaries: list[Summary], about: Any) -> Iterator[str]:
    first = summaries[0]
    if first.get("in_sample"):
        yield IN_SAMPLE
    if "partners" in first:
        default = f"the script of {first['seat']}" if "seat" in first else BASELINE
        yield f"Partners: {first['partners']}. Here 0 is {default} among the same partners."
    if _conduct(summaries) and not about.sweep:
        yield "Conduct is a mean over the episodes to which it applies, and is no part of the score."
    if _counts(summaries, of_partners=False) and not about.sweep:
        yield "The last figures are the policy's own counts, as means per episode."
    if any(each["usage"].get("fallbacks") for each in summaries):
        yield f"With a fallback, {BASELINE} played some rounds: that is not the policy's own result."
    for label, name in names(summaries).items():
        counts = [each["metrics"].get("illegal_entries", 0) for each in summaries if each["policy"] == label]
        if (most := max(counts)) >= 1:
            count = f"up to {figure(most)}" if about.sweep else figure(most)
            yield f"With {name}, {count} entries an episode were illegal. Each step's feedback says why."
    if any(each["failed"] for each in summaries):
        yield "A failed episode gets the lowest score, and counts at no better than noop on its case."
    if suite := about.suites.get(first["task"]):
        yield f"A suite of {len(suite)} tasks, which weigh the same: {', '.join(suite)}."
    elif first["task"] in about.puzzles:
        yield "This task has one case, so intervals show only how much a policy's own play varies."
    elif first["cases"] < first["episodes"]:
        yield f"The bank has only {first['cases']} cases. Repeats are averaged, and count as one case."


def _cross_table(summaries: list[Summary]) -> Table:
    """A row for each policy and a column for each line-up."""
    cells = {
        (each["policy"], each["lineup"]): f"{_fixed(each['normalized'])} {_interval(each['normalized_ci'])}"
        for each in summaries
    }
    lineups = list(dict.fromkeys(each["lineup"] for each in summaries))
    table = [[summaries[0]["task"], *lineups]]
    for label, name in names(summaries).items():
        table.append([name, *(cells.get((label, lineup), "-") for lineup in lineups)])
    return table


def as_text(blocks: Iterable[Block]) -> str:
    lines = (
        block.split("\n") if isinstance(block, str) else aligned(block) for block in blocks if _shows(block)
    )
    return "\n\n".join("\n".join(map(one_line, block)) for block in lines)


def as_html(blocks: Iterable[Block], failures: str) -> str:
    parts = []
    for block in filter(_shows, blocks):
        if isinstance(block, Title):
            parts.append(f"<p><b>{escape(block)}</b></p>")
        elif isinstance(block, str):
            parts += [f"<p><small>{escape(note)}</small></p>" for note in block.split("\n")]
        elif isinstance(block, Metrics):
            parts.append(f"<details><summary>Metrics</summary>{_html_table(block)}</details>")
        else:
            parts.append(_html_table(block))
    if failures:
        parts.append(
            f"<details open><summary>Failed episodes</summary><pre>{escape(failures)}</pre></details>"
        )
    # The classes keep a notebook from reading a label's dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _shows(block: Block) -> bool:
    return bool(block) if isinstance(block, str) else len(block) > 1


def _html_table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        name, *figures = map(escape, cells)
        right = (f'<{tag} style="text-align:right;white-space:nowrap">{each}</{tag}>' for each in figures)
        return f'<tr><{tag} style="text-align:left">{name}</{tag}>{"".join(right)}</tr>'

    body = "".join(row(cells, "td") for cells in table[1:])
    return f'<table style="margin-left:0"><thead>{row(table[0], "th")}</thead><tbody>{body}</tbody></table>'


def _fixed(value: float, places: int = 3) -> str:
    return f"{value:z,.{places}f}" if math.isfinite(value) else "-"


def _interval(ends: tuple[float, float], places: int = 3) -> str:
    return f"[{_fixed(ends[0], places)}, {_fixed(ends[1], places)}]" if math.isfinite(ends[0]) else "-"


def figure(value: float | None) -> str:
    """Never rounds a small figure to 0: one fallback in a thousand episodes must show."""
    if value is None or not math.isfinite(value):
        return "-"
    return f"{value:z,.0f}" if abs(value) >= 100 else f"{value:z.3g}"
