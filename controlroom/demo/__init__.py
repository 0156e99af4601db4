"""`controlroom demo`: an invented company, with a month of history and bots at work."""
