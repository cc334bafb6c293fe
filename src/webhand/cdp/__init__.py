"""Finding and starting Chromium, and the DevTools connection to it."""
