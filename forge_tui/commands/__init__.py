"""The command table, its parser, and what each command does unless it takes the terminal over."""
