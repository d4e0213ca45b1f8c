"""The network: a Request goes in, and a Response or a Failure comes out."""
