"""Marking each changed line as proved, run or unrun, by coverage and by breaking it."""
