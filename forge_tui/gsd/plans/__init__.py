"""Roadmaps and task plans: their data, and reading, validating and rendering them."""
