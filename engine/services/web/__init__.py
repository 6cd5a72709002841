"""The web, through requests."""
