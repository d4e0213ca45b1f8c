"""How a processor is called: over HTTP, or as a child process."""
