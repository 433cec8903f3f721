"""The agent loop, its tools and their policy."""
