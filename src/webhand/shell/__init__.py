"""A background browser for shell commands: its server, and a client that starts in milliseconds."""
