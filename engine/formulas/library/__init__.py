"""The functions, one module a family. Every module here is imported when a formula first needs one."""
