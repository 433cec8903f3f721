"""The terminal and the desktop around it: the driver, pastes, the clipboard, alerts and the editor."""
