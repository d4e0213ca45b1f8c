"""A parser for each `format`: from the bytes of a body to a document."""
