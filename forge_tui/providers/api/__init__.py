"""What the providers over HTTP share: sending, reading a stream, errors, and adapting to what a server refuses."""
