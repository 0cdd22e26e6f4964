"""Every finding that dagwhen reports, as one rule each: its code, severity, test, message and fix."""
