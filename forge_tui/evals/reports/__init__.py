"""An evaluation's results: the statistics, and the terminal and web reports drawn from them."""
