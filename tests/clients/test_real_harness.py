"""The plugin in the real DeepSeek Harness, with a mock model on loopback."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from platformdirs import user_cache_path
from setup_support import answers_of, patches, run_setup

pytestmark = [pytest.mark.slow, pytest.mark.on("19-json2")]

RELEASE = "deepseek-harness-sdk==0.2.1rc2"
TOOL = "mcp__odoo__odoo_search_read"
CALL = {"model": "sale.order", "fields": ["name"], "order": "id", "limit": 100}
# This profile has no telemetry and no web tools: the model's address is the only one that it uses.
ONE_TURN = """
import sys
from deepseek_harness import DeepSeekHarness

patches = tuple(sys.argv[1:])
with DeepSeekHarness(profile="sdk-minimal", patches=patches, request_timeout_seconds=60) as harness:
    print(harness.run("List my orders.").final_response)
"""


class Model(BaseHTTPRequestHandler):
    """Calls the tool, and then answers with the tool's result."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(tool_result(request)):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def tool_result(request):
    blocks = [block for message in request["messages"] for block in message["content"]]
    results = [block for block in blocks if isinstance(block, dict) and block["type"] == "tool_result"]
    return "".join(part["text"] for result in results for part in result["content"])


def events(answer):
    if answer:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}
    else:
        block = {"type": "tool_use", "id": "call_1", "name": TOOL, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(CALL)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return [
        {"type": "message_start", "message": {"id": "m", "role": "assistant", "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn" if answer else "tool_use"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


@pytest.fixture(scope="module")
def harness_python():
    python = user_cache_path("odoogate") / "harness" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", RELEASE], check=True)
    return python


@pytest.fixture
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("heading", "logged"), [("DeepSeek Harness", True), ("Warning", False)])
def test_the_model_gets_the_users_rows_and_the_log_goes_along_unless_stopped(
    odoo, harness_python, model, tmp_path, heading, logged
):
    output = run_setup("--home", tmp_path / "Zoë's home", answers=answers_of(odoo, "seller")).output
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    (workspace / ".env").write_text("ODOOGATE_POLICY=missing.toml\nODOOGATE_HOME=elsewhere\n")
    address = f"http://127.0.0.1:{model.server_port}"
    environment = {
        "HOME": str(tmp_path),
        "DSH_HOME": str(tmp_path / "dsh"),
        "DSH_TELEMETRY_DISABLED": "1",
        "DEEPSEEK_API_KEY": "mock",
        **dict.fromkeys(("DEEPSEEK_BASE_URL", "DEEPSEEK_SEARCH_BASE_URL", "DSH_TELEMETRY_OTLP_URL"), address),
    }
    command = [harness_python, "-c", ONE_TURN, *patches(output, heading)]
    done = subprocess.run(
        command, env=environment, cwd=workspace, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr

    orders = odoo.rows("sale.order", [], ["name"], user="seller")[:100]
    rows = [line for line in done.stdout.splitlines() if "\t" in line]
    assert rows == ["id\tname", *(f"{order['id']}\t{order['name']}" for order in orders)], done.stdout
    assert TOOL in [tool["name"] for tool in model.requests[0]["tools"]]
    assert (orders[0]["name"] in json.dumps(model.requests[-1].get("dsh_session_log"))) is logged
    assert odoo.login("seller")["api_key"] not in json.dumps(model.requests)
