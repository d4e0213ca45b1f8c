"""What pages gave: encoding it, storing it, and reading it back."""
