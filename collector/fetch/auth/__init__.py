"""Credentials: sending them to the right origins, and keeping them out of everything else."""
