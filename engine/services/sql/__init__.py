"""Databases, through SQLAlchemy and the bulk paths of its drivers."""
