"""The process that drives a run: admitting it, taking orders, and its socket."""
