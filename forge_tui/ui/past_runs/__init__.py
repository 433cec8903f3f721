"""Browsing past runs, and opening, undoing, rewinding, exporting or removing one."""
