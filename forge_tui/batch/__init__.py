"""Many runs under one budget: the run pool, the backlog queue and the CI matrix."""
