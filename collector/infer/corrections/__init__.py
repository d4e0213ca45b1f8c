"""Rows that the user brings in or leaves out."""
