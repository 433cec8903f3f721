"""Choosing a request's route, starting it, and promoting it to a heavier one."""
