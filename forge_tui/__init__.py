"""A terminal cockpit for coding agents whose "done" is proved, not claimed."""

__version__ = "0.1.0"
