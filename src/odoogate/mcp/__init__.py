"""The MCP face. It keeps no state per protocol session, so it serves both eras alike."""
