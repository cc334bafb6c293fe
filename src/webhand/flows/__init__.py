"""Flows: their files, the recording of a run, and the review of the script that a model makes from it."""
