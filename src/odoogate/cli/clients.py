"""How each MCP client is told to start odoogate."""

import json
import sys
from collections.abc import Mapping


def entry_json(environment: Mapping[str, str]) -> str:
    server = {"command": sys.executable, "args": ["-P", "-m", "odoogate", "mcp"], "env": dict(environment)}
    return json.dumps({"mcpServers": {"odoo": server}}, indent=2)
