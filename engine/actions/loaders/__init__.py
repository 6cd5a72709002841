"""Extract, Transform, Load and Report: the four steps of a scheduled loader."""
