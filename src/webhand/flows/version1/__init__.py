"""Converting a flow of version 1, which was JSON, to a script. No other code knows that format."""

from webhand.flows.version1.writer import convert

__all__ = ["convert"]
