"""What the cockpit knows about runs and the repository. Nothing here knows a widget."""
