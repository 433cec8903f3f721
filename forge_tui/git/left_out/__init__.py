"""Which files stay out of a snapshot, and the reason that a person is given for each."""
