"""Column types and what every floor above shares about tables."""
