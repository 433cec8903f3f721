"""Exact copies of the files in a checkout, from which a chat turn or an applied task is undone."""
