"""`collector repair`: compare sample pages with an earlier run, and rewrite the selectors that broke."""
