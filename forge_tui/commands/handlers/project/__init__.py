"""Commands that set up, configure, diagnose and explain a project."""
