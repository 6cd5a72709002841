"""Chains, problems, reports and the Book protocol. No input or output, and no heavy imports."""
