"""`controlroom-config`: an installation's definitions as a tree of files."""
