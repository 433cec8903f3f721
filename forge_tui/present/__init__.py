"""A run's state as lines of text, shared by every front end."""
