"""Grids to chains, and reports to grids."""
