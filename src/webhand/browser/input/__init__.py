"""From a target to a point on it, and the mouse and keyboard events for that."""
