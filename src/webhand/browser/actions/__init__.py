"""What `Page` does: each action sends input, waits for its effects, and reports them."""
