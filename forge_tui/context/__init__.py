"""Finding the code that a request is about, with no model and no network."""
