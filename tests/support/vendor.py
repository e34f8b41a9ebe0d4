"""A loopback stand-in for the LLM vendors. It speaks their streaming formats, and keeps what it was sent."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """Words or a tool call. A `fault` is an HTTP status, "drop" (mid-chunk) or "cut" (a clean early end)."""

    words: str = ""
    tool: str = ""
    arguments: dict | None = None
    fault: int | str = 0
    wait: threading.Event | None = None  # holds the stream after its first words


def call(tool, **arguments):
    return Reply(tool=tool, arguments=arguments)


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def chat(reply, number):
    def chunk(delta, finish=None, **rest):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {
            "id": "c",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "m",
            "choices": [choice],
            **rest,
        }

    if reply.tool:
        first, rest = halves(json.dumps(reply.arguments))
        start = {
            "id": f"call{number}",
            "type": "function",
            "function": {"name": reply.tool, "arguments": first},
        }
        deltas = [
            {"tool_calls": [{"index": 0, **each}]} for each in (start, {"function": {"arguments": rest}})
        ]
    else:
        deltas = [{"role": "assistant", "content": half} for half in halves(reply.words)]
    usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
    chunks = [*map(chunk, deltas), chunk({}, "tool_calls" if reply.tool else "stop", usage=usage)]
    return [f"data: {json.dumps(each)}\n\n" for each in chunks] + ["data: [DONE]\n\n"]


def responses(reply, number):
    if reply.tool:
        item = {"type": "function_call", "id": "i", "call_id": f"call{number}", "name": reply.tool}
        kind, text = "function_call_arguments", json.dumps(reply.arguments)
        empty, full = {"arguments": ""}, {"arguments": text}
    else:
        item, kind, text = {"type": "message", "id": "i", "role": "assistant"}, "output_text", reply.words
        empty, full = {"content": []}, {"content": [{"type": kind, "text": text, "annotations": []}]}
    about = {"id": "r", "object": "response", "created_at": 1, "model": "m"}
    usage = {"input_tokens": 90, "output_tokens": 10, "total_tokens": 100}
    place, done = (
        {"item_id": "i", "output_index": 0, "content_index": 0},
        {**item, **full, "status": "completed"},
    )
    return named_events(
        {"type": "response.created", "response": {**about, "status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": {**item, **empty}},
        *({"type": f"response.{kind}.delta", **place, "delta": half} for half in halves(text)),
        {"type": "response.output_item.done", "output_index": 0, "item": done},
        {
            "type": "response.completed",
            "response": {**about, "status": "completed", "output": [done], "usage": usage},
        },
    )


def named_events(*events):
    """The first piece ends with the first half of the reply."""
    lines = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]
    return ["".join(lines[:3]), *lines[3:]]


def anthropic(reply, number):
    if reply.tool:
        block = {"type": "tool_use", "id": f"call{number}", "name": reply.tool, "input": {}}
        deltas = [
            {"type": "input_json_delta", "partial_json": half} for half in halves(json.dumps(reply.arguments))
        ]
    else:
        block, deltas = (
            {"type": "text", "text": ""},
            [{"type": "text_delta", "text": half} for half in halves(reply.words)],
        )
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
    stop = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
    return named_events(
        {"type": "message_start", "message": {**message, "usage": {"input_tokens": 90, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    )


def google(reply, _number):
    asked = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
    parts = [asked, {"text": ""}] if reply.tool else [{"text": half} for half in halves(reply.words)]
    first, last = ({"content": {"role": "model", "parts": [part]}} for part in parts)
    usage = {"promptTokenCount": 90, "candidatesTokenCount": 10, "totalTokenCount": 100}
    chunks = [
        {"candidates": [first]},
        {"candidates": [{**last, "finishReason": "STOP"}], "usageMetadata": usage},
    ]
    return [f"data: {json.dumps(each)}\n\n" for each in chunks]


class Vendor(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests, self.capabilities = [], [], []
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def will(self, *replies):
        """The last reply is repeated for as long as it is asked for."""
        self.replies, self.requests = list(replies), []

    @property
    def heard(self):
        return "\n".join(request["body"] for request in self.requests)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        vendor, body = self.server, self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/api/show":
            return self._whole(200, {"capabilities": vendor.capabilities})
        vendor.requests.append({"path": self.path, "headers": str(self.headers), "body": body})
        reply = vendor.replies.pop(0) if len(vendor.replies) > 1 else vendor.replies[0]
        if isinstance(reply.fault, int) and reply.fault:
            return self._whole(
                reply.fault, {"error": {"code": reply.fault, "message": f"no: {self.headers}"}}
            )
        forms = {"/messages": anthropic, "/responses": responses, "/chat/": chat, "GenerateContent": google}
        form = next(form for part, form in forms.items() if part in self.path)
        self._stream(reply, *form(reply, len(vendor.requests)))
        return None

    def _stream(self, reply, first, *rest):
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self._chunk(first)
        if reply.wait:
            reply.wait.wait(120)
        if reply.fault == "drop":
            self.wfile.write(b"ff\r\ndata: {")
            return
        self._chunk("" if reply.fault else "".join(rest))
        if not reply.fault:
            self._chunk("")

    def _chunk(self, text):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))

    def _whole(self, status, answer):
        body = json.dumps(answer).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body), "Retry-After-Ms": 1}
        self._begin(status, headers | {"Location": f"{self.server.url}/elsewhere"})
        self.wfile.write(body)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
