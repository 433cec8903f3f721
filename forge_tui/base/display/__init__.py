"""Output that needs no front end: styled lines, a progress line and web pages."""
