"""The Textual application: its main screen, and what slash commands do there."""
