"""Measures models and routes on tasks that are judged by checks the agent never sees."""
