"""The browser fetcher: Chromium draws the page, and the run's own client answers each of its requests."""
