"""How episodes, grades and traces look in a notebook. Every name and note in them stays text."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

GAIN, LOSS, TRACK = "#2e8b57", "#c8372d", "#8884"


def grade_html(normalized: float, score: float, result: float, baseline: float, reference: float) -> str:
    """The result on the scale from the baseline to the reference."""
    low, high = min(0.0, normalized), max(1.0, normalized)
    zero, one, mark = (100 * (value - low) / (high - low) for value in (0, 1, normalized))

    def bar(start: float, end: float, style: str) -> str:
        return f'<div style="position:absolute;left:{start:.1f}%;width:{end - start:.1f}%;{style}"></div>'

    bars = bar(zero, one, f"height:14px;background:{TRACK}") + bar(
        min(zero, mark),
        max(zero, mark),
        f"top:3px;height:8px;background:{GAIN if mark >= zero else LOSS}",
    )
    return _plain(
        f"<b>normalized {normalized:z.3f}</b>, score {score:.4f}"
        f'<div style="position:relative;height:14px;max-width:420px;margin:6px 0">{bars}</div>'
        f"result {_number(result)}; the grey bar runs from the baseline's "
        f"{_number(baseline)} to the reference's {_number(reference)}"
    )


def episode_html(title: str, image: Any, events: Sequence[str], metrics: Mapping[str, float]) -> str:
    from matplotlib.image import imsave

    picture = io.BytesIO()
    no_address: dict[str, Any] = {"Software": None}
    imsave(picture, image, format="png", metadata=no_address)
    source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
    html = f"<b>{escape(title)}</b>"
    html += f'<div><img src="{source}" alt="The game as it stands" style="width:680px;max-width:100%"></div>'
    if told := "\n".join(events):
        html += f"<details><summary>The last step</summary><pre>{escape(told)}</pre></details>"
    return _plain(html + _metrics(metrics))


def trace_html(title: str, rewards: Sequence[float], metrics: Mapping[str, float | None]) -> str:
    low, high = min([0.0, *rewards]), max([1e-9, *rewards])
    bars = "".join(
        f'<rect x="{index + 0.1:.1f}" width="0.8" y="{(high - max(reward, 0)) / (high - low):.3f}" '
        f'height="{abs(reward) / (high - low):.3f}" fill="{GAIN if reward >= 0 else LOSS}"/>'
        for index, reward in enumerate(rewards)
    )
    chart = (
        f'<svg width="420" height="48" viewBox="0 0 {len(rewards)} 1" preserveAspectRatio="none">{bars}</svg>'
    )
    html = f"<b>{escape(title)}</b>"
    if rewards:
        html += f"<div>{chart}</div>Reward a round, on a scale from {_number(low)} to {_number(high)}"
    return _plain(html + _metrics(metrics) if metrics else html)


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
