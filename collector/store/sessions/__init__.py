"""What the store keeps of sessions: cookies, logins, and whose request is next."""
