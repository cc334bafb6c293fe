"""A browser and its tabs: reading pages, acting on them, and waiting for what an action started."""
