"""Converters for each `type`: numbers, dates and the rest."""
