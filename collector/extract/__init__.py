"""From a response to records and links. Nothing here does I/O."""
