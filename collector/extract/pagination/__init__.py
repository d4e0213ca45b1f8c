"""Chains of pages: the next request, and when a chain ends."""
