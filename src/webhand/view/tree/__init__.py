"""A page's visible content as a tree of plain data, and the functions that read text, rows and targets from it."""
