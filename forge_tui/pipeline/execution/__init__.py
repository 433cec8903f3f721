"""Running a milestone, its slices, a task and its steps through their stages."""
