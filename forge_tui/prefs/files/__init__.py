"""The files of preferences: where they are, and reading and editing them."""
