"""Reading YAML into types, and writing JSON."""
