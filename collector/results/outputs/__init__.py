"""Writing a run to its outputs: files, databases and streams."""
