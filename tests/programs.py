"""Tests that need a program which may not be installed."""

import os

import pytest


def require(found, what):
    """Skip without it, unless COLLECTOR_NO_SKIPS says that this machine should have everything."""
    if found:
        return found
    if os.environ.get("COLLECTOR_NO_SKIPS"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")
