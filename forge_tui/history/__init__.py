"""Past runs: their index, search, statistics, undo, discarding, and which run wrote a line."""
