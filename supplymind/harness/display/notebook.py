"""How episodes, grades and traces look in a notebook. Every name and note in them stays text."""

import base64
import io
import math
from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from supplymind.harness.core.episode import Episode
    from supplymind.harness.core.grading import Grade
    from supplymind.harness.traces.trace import Trace

GAIN, LOSS, TRACK = "#2e8b57", "#c8372d", "#8884"


def grade_html(grade: "Grade") -> str:
    """The result on the scale from the baseline to the reference."""
    low, high = min(0.0, grade.normalized), max(1.0, grade.normalized)
    zero, one, result = (100 * (value - low) / (high - low) for value in (0, 1, grade.normalized))

    def bar(start: float, end: float, style: str) -> str:
        return f'<div style="position:absolute;left:{start:.1f}%;width:{end - start:.1f}%;{style}"></div>'

    bars = bar(zero, one, f"height:14px;background:{TRACK}") + bar(
        min(zero, result),
        max(zero, result),
        f"top:3px;height:8px;background:{GAIN if result >= zero else LOSS}",
    )
    return _plain(
        f"<b>normalized {grade.normalized:z.3f}</b>, score {grade.score:.4f}"
        f'<div style="position:relative;height:14px;max-width:420px;margin:6px 0">{bars}</div>'
        f"result {_number(grade.raw_reward)}; the grey bar runs from the baseline's "
        f"{_number(grade.baseline_reward)} to the reference's {_number(grade.target_reward)}"
    )


def episode_html(episode: "Episode") -> str:
    from matplotlib.image import imsave

    picture = io.BytesIO()
    no_address: dict[str, Any] = {"Software": None}
    imsave(picture, episode.game.render_image(), format="png", metadata=no_address)
    source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
    events = "\n".join(episode.game.narrate()) if episode.steps else ""
    return _plain(
        f"<b>{escape(repr(episode)[1:-1])}</b>"
        f'<div><img src="{source}" alt="The game as it stands" style="width:680px;max-width:100%"></div>'
        + f"<details><summary>The last step</summary><pre>{escape(events)}</pre></details>" * bool(events)
        + _metrics(episode.game.metrics() | episode.usage)
    )


def trace_html(trace: "Trace") -> str:
    rewards = [line["reward"] for line in trace.rounds]
    low, high = min([0.0, *rewards]), max([1e-9, *rewards])
    bars = "".join(
        f'<rect x="{index + 0.1:.1f}" width="0.8" y="{(high - max(reward, 0)) / (high - low):.3f}" '
        f'height="{abs(reward) / (high - low):.3f}" fill="{GAIN if reward >= 0 else LOSS}"/>'
        for index, reward in enumerate(rewards)
    )
    chart = (
        f'<svg width="420" height="48" viewBox="0 0 {len(rewards)} 1" preserveAspectRatio="none">{bars}</svg>'
    )
    return _plain(
        f"<b>{escape(repr(trace)[1:-1])}</b>"
        + f"<div>{chart}</div>Reward a round, on a scale from {_number(low)} to {_number(high)}"
        * bool(rewards)
        + (_metrics(trace.end["metrics"]) if trace.end else "")
    )


def _metrics(figures: Mapping[str, float | None]) -> str:
    rows = "".join(
        f"<tr><td>{escape(name)}</td><td>{_number(each)}</td></tr>" for name, each in figures.items()
    )
    return f'<details><summary>Metrics</summary><table style="margin-left:0">{rows}</table></details>'


def _number(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return "-"
    return f"{value:z,.1f}" if abs(value) >= 100 else f"{value:z.4g}"


def _plain(html: str) -> str:
    """The classes keep a notebook from reading dollar signs as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
