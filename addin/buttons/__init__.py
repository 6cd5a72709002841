"""What each control of the ribbon does: it calls an engine command, and shows the outcome."""
