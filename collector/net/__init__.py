"""From a Request to a Response or a Failure."""
