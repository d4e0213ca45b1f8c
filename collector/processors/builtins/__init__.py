"""The processors that come with collector, and their HTTP server."""
