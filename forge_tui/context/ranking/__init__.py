"""Scoring files and symbols against a request."""
