"""The functions, one module a family. A module is imported when a formula first needs one of its own."""
