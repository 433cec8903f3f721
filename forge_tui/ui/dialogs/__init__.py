"""What comes in front of the panes."""
