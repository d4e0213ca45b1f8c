"""httpx, imported without its command line tool, whose click, rich and pygments triple the import time."""

import sys

if "httpx" not in sys.modules:
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # httpx allows for this import to fail

import httpx

__all__ = ["httpx"]
