"""Batches: one task for each row of a file, in a way that survives crashes. They need the extra `batch`.

`coordinator` starts a batch, and `worker` joins one from another machine. Both run rows through `row_runner`, which
takes them from `queue` and records each result in `store`.
"""
