"""The steps that open and close a milestone or an epic, one to a module. `table.py` lists them."""
