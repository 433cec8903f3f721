"""The briefs that units start from, and the advice that goes into them."""
