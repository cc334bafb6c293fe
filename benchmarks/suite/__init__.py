"""Tasks on real applications, done through the relay by webhand and by playwright-mcp."""
