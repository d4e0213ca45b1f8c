"""`notify`: telling people that a run changed, broke or recovered."""
