"""Programs that handle one page at a time, through the Isoxya 3 interface."""
