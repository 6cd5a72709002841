"""The one process for each user that serves ribbon clicks and the panel, so that both start warm."""
