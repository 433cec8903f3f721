"""Preferences, contracts and trust."""
