"""Games drawn in a browser. An environment's `drawing.js` turns a JSON frame into SVG."""

import base64
import hashlib
from pathlib import Path

SHARED = Path(__file__).with_suffix(".js")


def script(*files: Path) -> str:
    """Defines the one global `drawFrame(element, frame)`. The files see the shared helpers."""
    sources = "\n".join(file.read_text("utf-8") for file in (SHARED, *files))
    return '(() => {\n"use strict";\n' + sources + "})();\n"


def script_hash(script: str) -> str:
    """By which a page's Content-Security-Policy allows this script and no other."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
