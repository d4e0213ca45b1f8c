"""The built-in outputs, one destination a file, found through the entry-point group collector.adapters."""
