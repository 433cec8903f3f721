"""The project's `.gsd/` folder."""
