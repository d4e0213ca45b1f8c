"""Finding how a list goes on to its next page."""
