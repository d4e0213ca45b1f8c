"""`collector serve`: the spiders of a folder, a queue of their runs, an HTTP API and the web app."""
