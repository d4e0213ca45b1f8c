"""Builds a Spider from validated nodes, and reports every mistake that the schema cannot see."""
