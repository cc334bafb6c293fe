"""Which tools are on offer, and the one road that a call takes."""
