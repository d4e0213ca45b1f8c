"""Finds rows, fields and pagination from example values."""
