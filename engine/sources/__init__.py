"""From what people state, in flags, files or the form, to validated settings."""
