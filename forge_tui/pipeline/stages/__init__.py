"""The stages that a route can name, one to a module. `table.py` lists them."""
