"""A run's own row, and what one run hands on to later ones."""
