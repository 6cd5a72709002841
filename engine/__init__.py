"""Everything that runs with no Excel."""
