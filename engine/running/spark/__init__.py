"""Runs a chain on a Spark cluster, with each action's own polars function inside the tasks."""
