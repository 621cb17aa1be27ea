"""A trace as one HTML page that needs no network."""

import base64
import hashlib
import json
from functools import cached_property
from html import escape
from pathlib import Path

from jinja2 import Template

from supplymind.harness import drawing, registry
from supplymind.harness.environment import Environment
from supplymind.harness.errors import UsageError
from supplymind.harness.grading import Grade
from supplymind.harness.policies import find_policy, is_privileged, policy_names
from supplymind.harness.traces import places
from supplymind.harness.traces.lines import looks_like_trace
from supplymind.harness.traces.trace import Trace

FOLDER = Path(__file__).parent
PAGE_SUFFIXES = (".html", ".htm")


class Report:
    """Shows the grade if it is given, or if the trace holds the anchors for it."""

    def __init__(self, trace: Trace, grade: Grade | None = None) -> None:
        gradable = trace.finished and trace.partners_scripted and trace.case.anchors
        self._trace, self._grade = trace, grade or (trace.grade() if gradable else None)

    @cached_property
    def html(self) -> str:
        trace, header = self._trace, self._trace.header
        environment = registry.environment(header["environment"])
        policies = dict.fromkeys(line["policy"] for line in trace.rounds)
        data = {
            "seed": None if trace.seed is None else str(trace.seed),  # JavaScript would round a large one
            "pool": header["pool"],
            "public": header["public"],
            # Under a host's key the case's seed is a secret, and the page has no use for it.
            "hidden": {name: value for name, value in header["hidden"].items() if name != "case_seed"},
            "policies": [_marked(name, environment) for name in policies if name],
            "rounds": trace.rounds,
            "end": trace.end,
            "grade": self._grade and self._grade.model_dump(),
        }
        own = environment.folder.glob("report.js")
        script = drawing.script(environment, FOLDER / "charts.js", *own, FOLDER / "page.js")
        page = Template((FOLDER / "page.html").read_text("utf-8"), autoescape=True).render(
            task=header["task"],
            style=(FOLDER / "page.css").read_text("utf-8"),
            data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        return page.encode(errors="replace").decode()

    def save(self, place: object) -> None:
        path = check_destination(place)
        try:
            path.write_bytes(self.html.encode())
        except OSError as error:
            raise places.unwritable(path, error) from None

    def _repr_html_(self) -> str:
        size = "width:100%;height:860px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{size}" srcdoc="{escape(self.html)}"></iframe>'


def _marked(policy: str, environment: Environment) -> str:
    """Only installed policies are looked up: a name in a trace must never run a file."""
    installed = policy in policy_names(environment)
    return policy + " (privileged)" * (installed and is_privileged(find_policy(policy, environment)))


def check_destination(place: object, trace: object = None) -> Path:
    """Only a page is ever overwritten."""
    path = places.as_path(place, "the report")
    if (trace is not None and path.resolve() == places.as_path(trace).resolve()) or (
        path.is_file() and looks_like_trace(path)
    ):
        raise UsageError(f"{path} is a trace: give the report a path of its own")
    if path.is_dir():
        raise UsageError(f"{path} is a folder: give the report a file's name")
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in PAGE_SUFFIXES:
        raise UsageError(f"{path} is not an HTML file, so it is not overwritten: give another path")
    places.make_folder(path.parent)
    return path
