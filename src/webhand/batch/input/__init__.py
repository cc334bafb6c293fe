"""Reading the rows of a batch from a file."""
