"""The server. Only `app`, and what it imports, needs the `serve` extra."""

PORT = 7860
OPENENV_PATH = "/openenv"
SESSION_HEADER = "X-Session-Id"
