"""The JSON Schemas of spider files and of the processor interface."""
