"""Lays a task's results out once, as tables of text, for the terminal and the notebook alike."""

import math
from html import escape
from typing import NamedTuple

from rich.cells import cell_len

from supplymind.harness.core.policies import BASELINE, marked, short_label
from supplymind.harness.display.console import one_line
from supplymind.harness.evaluation.rows import Ground, Summary

Table = list[list[str]]  # the first row is the header, and the first column names the rows


CROSS_NOTE = (
    "Normalized results with 95% intervals. In each column, 0 is the default player among those partners."
)


class Section(NamedTuple):
    title: str
    grades: Table
    differences: Table
    metrics: Table
    notes: list[str]

    def without_metrics(self) -> "Section":
        return self._replace(metrics=self.metrics[:1])


def section(summaries: list[Summary], source: str, is_puzzle: bool, suite: list[str] | None) -> Section:
    first = summaries[0]
    labels = [summary.policy for summary in summaries]
    names = [marked(short_label(summary.policy, labels), summary.privileged) for summary in summaries]
    helped = [each.usage.get("fallbacks", 0) > 0 for each in summaries]
    names = [f"{name} (with fallback)" if fell else name for name, fell in zip(names, helped, strict=True)]
    counted = list(dict.fromkeys(name for summary in summaries for name in summary.usage))
    partners_counts = [name for name in counted if first.partners and "/" in name]
    usage = [name for name in counted if name not in partners_counts]
    any_failed = any(summary.failed for summary in summaries)

    header = ["policy", "reward", "normalized", "95% interval", "IQM", "worst 10%", "score"]
    header += ["effect on welfare", "95% interval"] * bool(first.seat)
    grades = [header + ["failed"] * any_failed + usage + ["worst task"] * bool(suite)]
    differences = [[f"minus {names[0]}", "normalized", "95% interval"]]
    for name, each in zip(names, summaries, strict=True):
        figures = [_fixed(each.reward, 2), _fixed(each.normalized), _interval(each.normalized_ci)]
        figures += [_fixed(each.interquartile_mean), _fixed(each.worst_tenth), _fixed(each.score, 4)]
        if each.welfare_effect is not None and each.welfare_effect_ci:
            figures += [_fixed(each.welfare_effect), _interval(each.welfare_effect_ci)]
        figures += [str(each.failed)] * any_failed + [_figure(each.usage.get(kind)) for kind in usage]
        grades.append([name, *figures, *[str(each.worst_task)] * bool(suite)])
        if each.versus is not None:
            differences.append([name, _fixed(each.difference), _interval(each.difference_ci)])
    metrics = [["mean per episode", *names]]
    for metric in dict.fromkeys(name for summary in summaries for name in summary.metrics):
        metrics.append([metric, *(_figure(summary.metrics.get(metric)) for summary in summaries)])
    metrics += [[name, *(_figure(each.usage.get(name)) for each in summaries)] for name in partners_counts]

    notes = []
    if first.partners:
        default = f"the script of {first.seat}" if first.seat else BASELINE
        notes.append(f"Partners: {first.partners}. Here 0 is {default} among the same partners.")
    if usage:
        notes.append("The figures after the score are the policy's own, as means per episode.")
    if any(helped):
        notes.append(f"With a fallback, {BASELINE} played some rounds: that is not the policy's own result.")
    if any_failed:
        notes.append("A failed episode gets the lowest score, and counts at no better than noop on its case.")
    if suite:
        notes.append(f"A suite of {len(suite)} tasks, which weigh the same: {', '.join(suite)}.")
    elif is_puzzle:
        notes.append("This task has one case, so intervals show only how much a policy's own play varies.")
    elif first.cases < first.episodes:
        notes.append(f"The bank has only {first.cases} cases. Repeats are averaged, and count as one case.")
    place = f"{Ground(first.task, first.lineup)}" + f", as {first.seat}" * bool(first.seat)
    title = f"{place}: {first.episodes} episode{'s' * (first.episodes != 1)} from {source}"
    return Section(title, grades, differences, metrics, notes)


def cross_table(summaries: list[Summary]) -> Table:
    """A row for each policy and a column for each line-up."""
    cells = {
        (each.policy, each.lineup): f"{_fixed(each.normalized)} {_interval(each.normalized_ci)}"
        for each in summaries
    }
    privileged = {each.policy: each.privileged for each in summaries}
    lineups = list(dict.fromkeys(str(each.lineup) for each in summaries))
    return [[summaries[0].task, *lineups]] + [
        [
            marked(short_label(name, privileged), privileged[name]),
            *(cells.get((name, each), "-") for each in lineups),
        ]
        for name in privileged
    ]


def as_text(sections: list[Section], notice: str, cross_tables: list[Table]) -> str:
    """Cross-play is shown by its tables alone; the rest is in the summary."""
    blocks = [[notice] * bool(notice), *map(_aligned, cross_tables), [CROSS_NOTE] * bool(cross_tables)]
    sections = [] if cross_tables else sections
    for title, grades, differences, metrics, notes in sections:
        blocks += [[one_line(title)], _aligned(grades), notes, _aligned(differences), _aligned(metrics)]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def as_html(sections: list[Section], failures: str, notice: str, cross_tables: list[Table]) -> str:
    parts = [f"<p><b>{escape(notice)}</b></p>"] * bool(notice)
    parts += [*map(_html_table, cross_tables), *[f"<p><small>{CROSS_NOTE}</small></p>"] * bool(cross_tables)]
    for title, grades, differences, metrics, notes in [] if cross_tables else sections:
        parts += [f"<p><b>{escape(title)}</b></p>", _html_table(grades)]
        parts += [f"<p><small>{escape(note)}</small></p>" for note in notes]
        parts += [
            _html_table(differences),
            f"<details><summary>Metrics</summary>{_html_table(metrics)}</details>",
        ]
    if failures:
        parts.append(
            f"<details open><summary>Failed episodes</summary><pre>{escape(failures)}</pre></details>"
        )
    # The classes keep a notebook from reading a label's dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _aligned(table: Table) -> list[str]:
    if len(table) == 1:
        return []
    table = [[one_line(cell) for cell in row] for row in table]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    lines = []
    for name, *cells in table:
        padded = (
            " " * (width - cell_len(cell)) + cell for cell, width in zip(cells, widths[1:], strict=True)
        )
        lines.append("  ".join([name + " " * (widths[0] - cell_len(name)), *padded]))
    return lines


def _html_table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        styles = ["text-align:left"] + ["text-align:right;white-space:nowrap"] * (len(cells) - 1)
        pairs = zip(styles, cells, strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} style="{style}">{escape(cell)}</{tag}>' for style, cell in pairs)
            + "</tr>"
        )

    body = "".join(row(cells, "td") for cells in table[1:])
    head = f"<thead>{row(table[0], 'th')}</thead>"
    return body and f'<table style="margin-left:0">{head}<tbody>{body}</tbody></table>'


def _fixed(value: float, places: int = 3) -> str:
    return f"{value:z,.{places}f}" if math.isfinite(value) else "-"


def _interval(ends: tuple[float, float]) -> str:
    return f"[{_fixed(ends[0])}, {_fixed(ends[1])}]" if math.isfinite(ends[0]) else "-"


def _figure(value: float | None) -> str:
    """Never rounds a small figure to 0: one fallback in a thousand episodes must show."""
    if value is None or not math.isfinite(value):
        return "-"
    return f"{value:z,.0f}" if abs(value) >= 100 else f"{value:z.3g}"
