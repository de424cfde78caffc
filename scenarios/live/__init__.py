"""A race that the user edits while it trains in a process of its own."""
