"""From text to rows of a given width. Nothing here knows a widget or a colour."""
