"""Finding a selector for each field of a row."""
