"""The tools that a model can call. `tool.py` says what a tool is, and `toolbox.py` lists them."""
