"""`collector serve`: the API, the queue of runs and the web app."""
