"""Importing a file: check all of it, ask what is open, and only then add its rows."""
