"""The socket that a command's server listens on."""

import socket
import sys

from supplymind.harness.errors import UsageError


def bind(host: str, port: int) -> socket.socket:
    if not host.strip():  # an unset shell variable, which a socket takes for every interface
        raise UsageError("--host is empty: give an address, such as 127.0.0.1")
    # With the protocol named, asyncio turns off Nagle's delay on the connections.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    if sys.platform != "win32":  # there it would let two servers share a port
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, TypeError) as error:
        listener.close()
        reason = getattr(error, "strerror", error)
        raise UsageError(f"cannot listen on {host}:{port}: {reason}. Give another --host or --port") from None
    return listener


def address_of(listener: socket.socket, host: str) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
