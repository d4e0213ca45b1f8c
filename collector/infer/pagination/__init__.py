"""Inferring pagination."""
