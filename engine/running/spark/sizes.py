"""How finely work is cut up."""

PIECE_ROWS = 500_000
"""What one task aims to hold."""
SPREAD_FROM_ROWS = 100_000
SPREAD_FROM_BYTES = 1024**2
"""Smaller tables and inputs are worked on by the driver, which is quicker than asking a worker."""
BROADCAST_ROWS = 1_000_000
"""A second input up to this size is given whole to every task."""
STUDIED_ROWS = 1_000_000
"""How much of a second input is searched for keys that nearly match."""
READ_BYTES = 32 * 1024**2
"""How much of the input one task reads."""
MOST_BUCKETS = 500
"""The driver keeps a note of each bucket of each piece, so beyond this it is the buckets that grow."""
