"""Proposing a spider from one page and a few values seen on it. Pure and deterministic."""
