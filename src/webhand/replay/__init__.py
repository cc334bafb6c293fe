"""Steps to a flow, and a flow to toolbox calls."""
