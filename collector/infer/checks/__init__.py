"""Checks on what a proposal reads, which mend it or say what is doubtful."""
