"""A small site on loopback for the examples and the tutorial."""
