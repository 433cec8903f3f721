"""Routes and their stages, and the engine process that drives them."""
