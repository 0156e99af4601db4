"""Keeping sensitive values and secrets out of what is shown."""
