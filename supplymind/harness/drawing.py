"""Games drawn in a browser. An environment's `drawing.js` turns a JSON frame into SVG."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from supplymind.harness.environment import Environment, Game
from supplymind.harness.traces.recorder import recorder_class

SHARED = Path(__file__).with_suffix(".js")


def frame(game: Game) -> dict[str, Any]:
    """The game as it stands and what came of its last step. It holds nothing hidden."""
    recorder = recorder_class(game.scenario)
    return recorder.setting(game) | recorder.state(game) | recorder.outcome(game)


def script(environment: Environment, *more: Path) -> str:
    """Defines the one global `drawFrame(element, frame)`. Files in `more` see the helpers too."""
    files = [SHARED, *environment.folder.glob(SHARED.name), *more]
    return '(() => {\n"use strict";\n' + "\n".join(file.read_text("utf-8") for file in files) + "})();\n"


def script_hash(script: str) -> str:
    """By which a page's Content-Security-Policy allows this script and no other."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
