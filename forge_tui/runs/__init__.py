"""A run's journal, the fold that turns it into state, and the way to its engine."""
