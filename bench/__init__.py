"""odoogate beside two other MCP servers and direct calls. See docs/benchmarks.md."""
