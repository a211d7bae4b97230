"""Checking an address before a server takes it."""

import errno
import socket

from reenact.errors import InputError


def check_address(host: str, port: int, setting: str) -> None:
    """Raise InputError if the address is unusable. Viser would silently change port, and break an SSH tunnel."""
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        socket.create_server((host, port), family=family).close()
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            remedy = f"Give another with --{setting.replace('_', '-')} or {setting}:=, or 0 for any free one."
            raise InputError(f"Port {port} on {host} is taken. {remedy}") from None
        raise InputError(f"Cannot listen on {host}, port {port} ({error}). Check the host and the port.") from None


def url_of(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"
