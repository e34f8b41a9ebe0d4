"""The assistant in a running Odoo, as its users reach it over RPC."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.odoo import Odoo

from odoogate.sandbox.process import poll
from odoogate.text import from_html

KEY = "sk-test-4f9a1c7e2b8d"


@dataclass
class Desk:
    odoo: Odoo

    def expose(self, text):
        wizard = self.odoo.call("odoogate.exposure.toml", "create", {"text": text})
        self.odoo.call("odoogate.exposure.toml", "action_import", [wizard])

    def use(self, provider="simulated", **values):
        self.odoo.call("odoogate.provider.wizard", "create", {"provider": provider, **values})

    def chat(self, user):
        return self.odoo.call("discuss.channel", "odoogate_open_chat", user=user)

    def post(self, user, text):
        """Asks, and gives the question's id without waiting for its answer."""
        message = {"body": text, "message_type": "comment"}
        self.odoo.call("discuss.channel", "message_post", [self.chat(user)], user=user, **message)
        return self.odoo.call("odoogate.question", "search", [], user=user, limit=1)[0]

    def row(self, user, question):
        return self.odoo.rows("odoogate.question", [("id", "=", question)], ["state", "answer"], user=user)[0]

    def outcome(self, user, question):
        assert poll(lambda: self.row(user, question)["state"] in ("done", "failed"), timeout=180)
        row = self.row(user, question)
        return row["state"], from_html(row["answer"])

    def ask(self, user, text):
        return self.outcome(user, self.post(user, text))

    def messages(self, user):
        domain = [("model", "=", "discuss.channel"), ("res_id", "=", self.chat(user))]
        return [from_html(row["body"]) for row in self.odoo.rows("mail.message", domain, ["body"], user=user)]

    def calls(self, question):
        return self.odoo.rows("odoogate.call", [("question_id", "=", question)], [])


class Provider(ThreadingHTTPServer):
    """An OpenAI-compatible endpoint. It counts quotations, and then waits until it may answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.thinking, self.may_answer = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.may_answer.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Odoo was killed while it waited."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers["Authorization"], body))
        if body["messages"][-1]["role"] == "tool":
            self.server.thinking.set()
            self.server.may_answer.wait(300)
            self._stream({"content": f"I read: {body['messages'][-1]['content']}"}, "stop")
        else:
            function = {"name": "odoo_aggregate", "arguments": '{"model": "sale.order"}'}
            call = {"index": 0, "id": f"c{len(body['messages'])}", "type": "function", "function": function}
            self._stream({"tool_calls": [call]}, "tool_calls")

    def _stream(self, delta, reason):
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
        chunk = {
            "id": "1",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "m",
            "choices": [choice],
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_):
        pass
