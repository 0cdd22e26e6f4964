"""The dialogs that are about one schedule. Each is imported when it is first wanted, to spare start-up."""
