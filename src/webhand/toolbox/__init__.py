"""Which tools are on offer, and how a call of one is validated, approved, run and reported."""
