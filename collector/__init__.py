"""Web spiders written in YAML."""
