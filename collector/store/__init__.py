"""The state of a spider's runs, in SQLite or PostgreSQL."""
