"""Child processes that parse pages, and the pool that supervises them."""
