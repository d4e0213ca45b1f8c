"""Ports for servers that are told which one to use, and may be started on it again."""

import random
import socket
from contextlib import suppress


def free_port():
    """It is below those that the system hands out, so no other test's socket is given it meanwhile."""
    while True:
        port = random.SystemRandom().randrange(15_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
