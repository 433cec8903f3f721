"""Finding a project's checks, running one, and reading what it reports."""
