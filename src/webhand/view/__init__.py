"""Turns the data collected from a page into text. No I/O."""
