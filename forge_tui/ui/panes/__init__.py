"""The panes. Each owns its keys, its hints and its styles."""
