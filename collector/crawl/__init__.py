"""The runtime: claims work from the store, does it, and commits the outcome."""
