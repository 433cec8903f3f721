"""The thin rows around the panes: the header, the stage line, the timeline and the key hints."""
