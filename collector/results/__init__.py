"""Views of the store: ordered records, the report and the outputs."""
