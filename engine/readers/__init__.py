"""Files, read into sources and dates. None of them is run."""
