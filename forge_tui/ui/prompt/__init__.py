"""The main input field, with its completions and the output of its shell commands."""
