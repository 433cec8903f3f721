"""Commands that list, show, export, undo and remove past runs."""
