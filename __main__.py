"""The `chainsheet` command."""
