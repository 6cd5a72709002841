"""What the ribbon, the panel, the command line and the Python API can do to a Book."""
