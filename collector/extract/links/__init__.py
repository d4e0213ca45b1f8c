"""Where a page leads: links, forms and `Refresh`."""
