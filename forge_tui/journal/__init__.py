"""A run's journal of events, and the fold that turns it into state."""
