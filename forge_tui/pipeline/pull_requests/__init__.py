"""What a run has to do with the repository's site. In between its start and its end, `pr` is the same as `branch`."""
