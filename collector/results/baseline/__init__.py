"""Judging a run against the last good one."""
