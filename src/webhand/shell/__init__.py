"""A browser in the background, for shell commands: its server, and a client that starts in milliseconds."""
