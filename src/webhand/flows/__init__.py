"""Flows: scripts that are saved, so that a task can be done again without a model."""
