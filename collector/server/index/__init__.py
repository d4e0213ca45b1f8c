"""A copy of a run's records, in output order, that can be paged, searched and sorted."""
