"""A browser and its tabs: looking, acting, and waiting for what an action started."""
