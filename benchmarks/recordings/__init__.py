"""Cases in which a model records a flow once, and the flow is replayed on other data with no model."""
