"""Runs a plan: schedules, counts, caches and cancels."""
