"""A client of the plain API, with no dependency beyond the core."""

import json
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from supplymind.harness.core.grading import Grade
from supplymind.harness.episode import Step
from supplymind.harness.errors import UsageError
from supplymind.harness.serving import OPENENV_PATH, SESSION_HEADER
from supplymind.harness.serving.wire import Wire

TIMEOUT_SECONDS = 300  # a last step may wait for its grade


class ServerError(UsageError):
    """The server cannot be reached, or has refused."""


class RemoteEpisode:
    """Like `Episode`, in a session of its own on a server."""

    def __init__(self, address: str, wire: Wire, task: str, seed: int) -> None:
        if not address.lower().startswith(("http://", "https://")):
            raise UsageError("the server's address must start with http:// or https://")
        self._address = address.rstrip("/").removesuffix(OPENENV_PATH)
        self._wire = wire
        self._headers = {"Content-Type": "application/json"}
        opened = self._ask("POST", "/sessions", {"task_id": task, "seed": seed})
        self._headers[SESSION_HEADER] = opened["session_id"]
        self.observation: Any = wire.environment.observation_model.model_validate(opened["observation"])
        self.done = False

    def step(self, action: dict[str, Any]) -> Step:
        step = self._wire.read_step(self._ask("POST", "/step", {"action": action}))
        self.observation, self.done = step.observation, step.done
        return step

    def grade(self) -> Grade:
        return Grade.model_validate(self._ask("GET", "/grade"))

    def close(self) -> None:
        with suppress(ServerError):  # the session then expires by itself
            self._ask("DELETE", f"/sessions/{self._headers[SESSION_HEADER]}")

    def _ask(self, method: str, path: str, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        try:
            request = Request(self._address + path, data, self._headers, method=method)
            with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                return None if response.status == 204 else json.load(response)
        except HTTPError as error:
            with error:
                reason = f"{error.code} {error.read(500).decode(errors='replace')}"
        except json.JSONDecodeError:
            reason = "the reply is not JSON"
        except (OSError, HTTPException, ValueError) as error:
            reason = str(getattr(error, "reason", error))
        raise ServerError(f"{method} {self._address}{path} failed: {reason}")
