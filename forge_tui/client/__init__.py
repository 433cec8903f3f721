"""A front end's connection to the engine of a run."""
