"""A trace as one HTML page that needs no network."""

import json
from contextlib import suppress
from functools import cached_property
from html import escape
from pathlib import Path

from supplymind.harness.core import registry
from supplymind.harness.core.grading import Grade
from supplymind.harness.core.policies import marked, short_label
from supplymind.harness.display import drawing
from supplymind.harness.errors import UsageError
from supplymind.harness.io.atomic import check_replaceable
from supplymind.harness.traces import places
from supplymind.harness.traces.lines import TraceError, looks_like_trace
from supplymind.harness.traces.recorder import recorder_class
from supplymind.harness.traces.recording import Recording
from supplymind.harness.traces.replay import conduct_by_seat

FOLDER = Path(__file__).parent
STYLE, SHARED_SCRIPTS = FOLDER / "page.css", (FOLDER / "charts.js", FOLDER / "zoom.js")  # the server's too
# How the reports of every release begin.
_CONTENT_POLICY = b"""content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-"""


class Report:
    """Shows the grade if it is given, or if the trace holds the anchors for it."""

    def __init__(self, trace: Recording, grade: Grade | None = None) -> None:
        gradable = trace.finished and trace.partners_scripted and trace.case.anchors
        self._trace, self._grade = trace, grade or (trace.grade() if gradable else None)

    @cached_property
    def html(self) -> str:
        trace, header = self._trace, self._trace.header
        environment = registry.environment(header["environment"])
        turns = ((turn, line) for line in trace.rounds for turn in [*line.get("turns", ()), line])
        policies = {
            turn["policy"]: line.get("privileged", False) for turn, line in turns if turn.get("policy")
        }
        players = {seat: short_label(name, trace.players.values()) for seat, name in trace.players.items()}
        data = {
            "seed": None if trace.seed is None else str(trace.seed),  # JavaScript would round a large one
            "pool": header["pool"],
            "public": header["public"],
            # Under a host's key the case's seed is a secret, and the page has no use for it.
            "hidden": {name: value for name, value in header["hidden"].items() if name != "case_seed"}
            | {"players": players},
            "seat": trace.seat,
            "policies": [marked(short_label(name, policies), policies[name]) for name in policies],
            "rounds": list(map(recorder_class(environment).for_report, trace.rounds)),
            "end": trace.end,
            "grade": self._grade and self._grade.model_dump(),
        }
        with suppress(TraceError):  # one that does not replay is still shown
            if by_seat := conduct_by_seat(trace):
                data["conduct"] = by_seat[trace.seat or next(iter(by_seat))]
        if environment.diagnoser and trace.rounds:
            data["diagnosis"] = environment.diagnoser(trace)
        own = environment.scripts("report.js", "conversation.js")
        scripts = [*environment.scripts("drawing.js"), *SHARED_SCRIPTS, *own, FOLDER / "page.js"]
        as_json = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        page = drawing.page(FOLDER / "page.html", [STYLE], scripts, task=header["task"], data=as_json)
        return page.encode(errors="replace").decode()

    def save(self, place: object) -> None:
        path = check_destination(place)
        with places.writing(path):
            path.write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        size = "width:100%;height:860px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{size}" srcdoc="{escape(self.html)}"></iframe>'


def check_destination(place: object, trace: object = None) -> Path:
    """Only a report is ever overwritten."""
    path = places.as_path(place, "the report")
    if (trace is not None and path.resolve() == places.as_path(trace).resolve()) or (
        path.is_file() and looks_like_trace(path)
    ):
        raise UsageError(f"{path} is a trace: give the report a path of its own")
    if path.is_dir():
        raise UsageError(f"{path} is a folder: give the report a file's name")
    check_replaceable(path, "a report", _looks_like_report)
    places.make_folder(path.parent)
    return path


def _looks_like_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _CONTENT_POLICY in file.read(512)
