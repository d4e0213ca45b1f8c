"""The Isoxya processor interface, its transports and the built-in processors."""
