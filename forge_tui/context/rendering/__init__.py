"""A ranking and the repository's layout as text for a model."""
