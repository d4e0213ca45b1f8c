"""YAML text to typed nodes, each with the line and column where it was written."""
