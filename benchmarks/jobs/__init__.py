"""Five whole jobs, each recorded once by a model and then replayed on other data."""
