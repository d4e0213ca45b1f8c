"""Why a selector found nothing on a page, and what it nearly found."""

from collector.author.misses.diagnosis import Miss, explain_misses

__all__ = ["Miss", "explain_misses"]
