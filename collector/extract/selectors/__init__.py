"""Selectors: finding values in a parsed document."""
