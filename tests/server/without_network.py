"""`collector`, with a server that answers requests but starts no job, no process and no connection."""

import runpy
import sys

from collector.server.dispatcher import Dispatcher
from collector.server.service import Service

OUTGOING = {
    "socket.connect",
    "socket.sendto",
    "socket.getaddrinfo",
    "socket.gethostbyname",
    "subprocess.Popen",
}


def refuse(event, arguments):
    if event in OUTGOING:
        raise RuntimeError(f"{event} is not allowed here: {arguments[:2]}")


async def leave_queued(self, nursery):
    pass


if __name__ == "__main__":
    Dispatcher._dispatch = leave_queued
    Service.start_due_runs = lambda self: None
    sys.addaudithook(refuse)
    runpy.run_module("collector", run_name="__main__")
