"""Models of built-in functions, the standard library and a few common packages."""
