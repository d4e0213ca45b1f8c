"""A spider's seeds, as a stream of visits."""
