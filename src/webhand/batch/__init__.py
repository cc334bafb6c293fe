"""One task for each row of a file, in a way that survives crashes. It needs the extra `batch`."""
