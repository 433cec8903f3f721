"""Reading `.gsd/` as a tree of milestones, slices and tasks."""
