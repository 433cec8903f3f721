"""Reading a change and commenting on it."""
