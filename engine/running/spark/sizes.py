"""How finely work is cut up."""

PIECE_ROWS = 500_000
"""What one task aims to hold."""
SPREAD_FROM_ROWS = 100_000
"""Rows that are on the driver stay there while there are fewer than this."""
BROADCAST_ROWS = 1_000_000
"""A second input up to this size is given whole to every task."""
READ_BYTES = 64 * 1024**2
"""How much of the input one task reads."""
