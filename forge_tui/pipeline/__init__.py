"""Carrying a request through its route: planning, stages, review and shipping."""
