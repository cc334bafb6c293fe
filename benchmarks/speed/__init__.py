"""webhand's speed and tokens, measured beside its peers in one run: `python -m benchmarks.speed`."""
