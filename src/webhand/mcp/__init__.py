"""The Model Context Protocol, both ways: a toolbox as a server, and a server's tools for a toolbox."""

from webhand.mcp.client import mcp_tools

__all__ = ["mcp_tools"]
