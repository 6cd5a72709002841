"""Everything that needs a live Excel or a window."""
