"""What a tool is, and how each provider wants it described."""
