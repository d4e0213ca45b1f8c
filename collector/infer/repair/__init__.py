"""Finds replacements for the selectors that have stopped working, from the values of an earlier run.

Every known value is an example, and every candidate is judged by how many known values it gives back. So a
page that holds none of them, such as a challenge or a login page, leads to no proposal.
"""
