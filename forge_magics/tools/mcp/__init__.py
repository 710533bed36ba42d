"""MCP servers as sources of tools, through the official SDK."""
