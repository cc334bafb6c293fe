"""A Chromium process, and the browser contexts in it."""
