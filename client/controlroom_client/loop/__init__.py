"""The loop of a bot: which queue it asks next, and how it waits for work."""
