"""Infers a spider from one page and a few example values.

Nothing here does I/O or prints, and the same input gives the same spider, so any caller can use it and a
saved page reproduces any result. Fetching and reporting belong to `author`.
"""
