"""The HTTP client: connections, TLS, proxies and compression."""
