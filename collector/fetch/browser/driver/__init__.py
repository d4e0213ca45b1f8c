"""The child process that drives Chromium. It runs on asyncio, as Playwright must, and has no network."""
