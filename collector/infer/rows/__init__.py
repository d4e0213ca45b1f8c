"""Finding the rows of a list in HTML."""
