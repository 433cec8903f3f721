"""Committing, merging and delivering finished work, with its records and git hooks."""
