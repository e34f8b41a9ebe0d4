"""The team server: MCP over HTTP, OAuth, and the console."""
