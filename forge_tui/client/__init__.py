"""How a front end follows a run and gives orders to its engine."""
