"""The demo site's pages."""
