"""The base widgets from which panes, bars and dialogs are built."""
