"""Trading days: from an exchange, from a list of holidays, or both."""
