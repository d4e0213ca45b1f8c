"""Isoxya 3's REST API, on the server's queue of runs."""
