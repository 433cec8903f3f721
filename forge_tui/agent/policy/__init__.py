"""What may run, what is asked first, and what is refused in every mode."""
