"""report.html: a run's report for people, in one file that loads nothing and runs nothing."""

from collector.results.html.page import render_report

__all__ = ["render_report"]
