"""Games drawn in a browser. An environment's `drawing.js` turns a JSON frame into SVG."""

import base64
import hashlib
from pathlib import Path
from typing import Any

SHARED = Path(__file__).with_suffix(".js")


def script(*files: Path) -> str:
    """Defines the one global `drawFrame(element, frame)`. The files see the shared helpers."""
    sources = "\n".join(file.read_text("utf-8") for file in (SHARED, *files))
    return '(() => {\n"use strict";\n' + sources + "})();\n"


def page(template: Path, styles: list[Path], scripts: list[Path], **facts: Any) -> str:
    """By its hash, the page's Content-Security-Policy allows its one script and no other."""
    from jinja2 import Template  # which an episode without a report need not wait for

    source, style = script(*scripts), "".join(file.read_text("utf-8") for file in styles)
    digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
    html = Template(template.read_text("utf-8"), autoescape=True)
    return html.render(style=style, script=source, script_hash=digest, **facts)
