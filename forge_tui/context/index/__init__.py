"""The code index: which files are in it, how it is stored, and how it is built."""
