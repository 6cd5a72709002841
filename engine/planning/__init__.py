"""Checks a chain and works out its links and columns."""
