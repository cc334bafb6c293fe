"""What a run leaves behind: its steps, events and result."""
