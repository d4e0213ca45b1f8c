"""Proposals for each format of page."""
