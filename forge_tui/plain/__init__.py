"""The front end for the ordinary scrollback: printing, progress, questions and the REPL."""
