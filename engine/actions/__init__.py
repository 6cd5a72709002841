"""The actions, one module a family."""
