"""The text of the files that tasks and reviews leave in `.gsd/`. Nothing here writes a file."""
