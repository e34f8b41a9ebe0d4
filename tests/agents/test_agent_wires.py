"""Each vendor's own library, against a stand-in that speaks its format."""

import base64
import json
import socket

import pytest
from support.vendor import Reply, call

import odoogate
from odoogate.agents.catalogue import endpoint, providers
from odoogate.agents.uploads import read_upload
from odoogate.agents.vendors import Choice

KEY = "sk-provider-secret"
PICTURE = b"\x89PNG\r\n\x1a\nnot much of a picture"
GUIDE = call("odoo_read_resource", uri="odoo://templates")
PATHS = {
    "openai": "/v1/responses",
    "anthropic": "/v1/messages",
    "ollama-cloud": "/v1/chat/completions",
    "google": "/v1beta/models/",
}


@pytest.fixture(params=PATHS)
def name(request):
    return request.param


@pytest.fixture
async def gate():
    async with odoogate.connect() as opened:
        yield opened


@pytest.fixture(autouse=True)
def nothing_goes_anywhere_else(vendor, monkeypatch):
    reached, resolve = set(), socket.getaddrinfo

    def only_the_vendor(host, *arguments, **named):
        reached.add(host.decode() if isinstance(host, bytes) else host)
        return resolve("127.0.0.1", *arguments, **named)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_vendor)
    yield
    assert reached <= {"127.0.0.1"}


def choice(vendor, name, model=None, key=KEY):
    url = vendor.url + "/v1" * (name not in ("anthropic", "google"))
    variables = {providers(None)[name].key_variable: key, f"{name.upper().replace('-', '_')}_BASE_URL": url}
    return Choice(endpoint(name, None, [variables]), model)


def kinds(conversation):
    return [item.kind for item in conversation.items]


async def test_a_picture_a_tool_call_and_a_streamed_answer_cross_the_wire(ask, gate, vendor, name):
    vendor.will(GUIDE, Reply("All is well."))
    said = await ask(gate, choice(vendor, name), "Look.", uploads=[read_upload("a.png", PICTURE)])
    assert kinds(said) == ["question", "call", "answer"]
    assert (ask.words, said.items[-1].text, said.tokens) == (["All is", " well."], "All is well.", 200)
    first, second = vendor.requests
    assert first["path"].startswith(PATHS[name])
    assert KEY in first["headers"]
    assert json.loads(first["body"]).get("store", name == "openai") is False
    assert base64.b64encode(PICTURE).decode() in first["body"]
    assert "odoo_aggregate" in first["body"]
    assert "You are an analyst" in second["body"]
    assert "odoo://find-model/{words}" in second["body"]
    assert KEY not in vendor.heard + said.model_dump_json()
    assert base64.b64encode(PICTURE).decode() not in said.model_dump_json()


@pytest.mark.parametrize("name", ["openai", "anthropic", "google"])
async def test_a_pdf_crosses_the_wire(ask, gate, vendor, name):
    vendor.will(Reply("Read."))
    said = await ask(gate, choice(vendor, name), uploads=[read_upload("a.pdf", b"%PDF-1.7 a bill")])
    assert kinds(said) == ["question", "answer"]
    assert base64.b64encode(b"%PDF-1.7 a bill").decode() in vendor.heard


async def test_a_later_turn_has_the_instructions_and_all_that_broken_turns_left(ask, gate, vendor, name):
    said, models = None, choice(vendor, name)
    turns = {"Cut": GUIDE, "Garbled": call("odoo_read_resource", uri="\ud800"), "Refused": Reply(fault=400)}
    for question, reply in (turns | {"Last": Reply("Here.")}).items():
        vendor.will(reply)
        said = await ask(gate, models, question, after=said, steps=1)
    assert said.items[-1].text == "Here."
    assert vendor.heard.count("You are an analyst") == 1
    assert all(words in vendor.heard for words in (*turns, "odoo://find-model/{words}"))


async def test_one_429_is_waited_out(ask, gate, vendor, name):
    vendor.will(Reply(fault=429), Reply("Here."))
    assert (await ask(gate, choice(vendor, name))).items[-1].text == "Here."


@pytest.mark.parametrize(
    ("status", "said"), [(429, "limiting"), (401, "not accept the key"), (307, "provider")]
)
async def test_a_refusal_is_told_plainly_and_without_the_key(ask, gate, vendor, name, status, said):
    vendor.will(Reply(fault=status))
    notice = (await ask(gate, choice(vendor, name))).items[-1]
    assert (notice.kind, notice.failed) == ("notice", True)
    assert said in notice.text
    assert KEY not in notice.text
    assert 1 <= len(vendor.requests) <= 3
    assert "/elsewhere" not in [request["path"] for request in vendor.requests]


@pytest.mark.parametrize("fault", ["drop", "cut"])
@pytest.mark.parametrize("reply", [Reply("The total is 1000000."), GUIDE], ids=["words", "call"])
async def test_nothing_of_a_broken_stream_is_used(ask, gate, vendor, name, reply, fault):
    vendor.will(Reply(**{**vars(reply), "fault": fault}))
    said = await ask(gate, choice(vendor, name))
    assert kinds(said) == ["question", "notice"]
    assert said.items[-1].failed


@pytest.mark.parametrize(("reported", "last"), [(["tools", "vision"], "answer"), (["tools"], "notice")])
async def test_ollama_says_whether_an_unlisted_model_sees(ask, gate, vendor, reported, last):
    vendor.capabilities = reported
    vendor.will(Reply("Seen."))
    said = await ask(gate, choice(vendor, "ollama", "own"), uploads=[read_upload("a.png", PICTURE)])
    assert (kinds(said)[-1], len(vendor.requests)) == (last, last == "answer")


@pytest.mark.parametrize(("name", "model"), [("openai-compatible", "own"), ("deepseek", None)])
async def test_another_vendors_key_is_never_picked_up(ask, gate, vendor, monkeypatch, name, model):
    for variable in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Api-Key: {KEY}")
    vendor.will(Reply("Here."))
    assert (await ask(gate, choice(vendor, name, model, key=""))).items[-1].text == "Here."
    (request,) = vendor.requests
    assert KEY not in request["headers"]
    assert json.loads(request["body"])["model"] == (model or "deepseek-flash")
