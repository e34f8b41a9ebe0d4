import json
import os
import pty
import secrets
import signal
import subprocess

import pytest
from support.server import COMMAND
from support.vendor import Reply, call

pytestmark = pytest.mark.on("19-json2")


@pytest.fixture
def run(odoo, vendor):
    def command(*arguments, user="admin", **options):
        environment = os.environ | odoo.environment(user) | {"OLLAMA_BASE_URL": vendor.url}
        return subprocess.run(
            [*COMMAND, *arguments], env=environment, text=True, capture_output=True, check=False, **options
        )

    return command


@pytest.fixture
def contact(odoo):
    name = f"Tern Boats {secrets.token_hex(3)}"
    return name, odoo.call("res.partner", "create", {"name": name})


def test_two_files_of_one_name_are_each_attached_by_the_simulated_provider(run, odoo, contact, tmp_path):
    files = []
    for text in ("first", "second"):
        (tmp_path / text).mkdir()
        (tmp_path / text / "Lieferschein ü.txt").write_text(text)
        files += ["--file", tmp_path / text / "Lieferschein ü.txt"]
    done = run(
        "ask", "--role", "sales", "--allow-write", *files, f"attach these to the contact named {contact[0]}"
    )
    assert (done.returncode, done.stdout.count(" is done.")) == (0, 2), done.stdout + done.stderr
    there = odoo.rows(
        "ir.attachment",
        [("res_model", "=", "res.partner"), ("res_id", "=", contact[1])],
        ["name", "file_size"],
    )
    assert [(row["name"], row["file_size"]) for row in there] == [
        ("Lieferschein ü.txt", 5),
        ("Lieferschein ü (2).txt", 6),
    ]


def test_a_models_claim_is_marked_as_its_own_and_contradicted(run, vendor):
    vendor.will(Reply("I have attached it.\nIn Odoo: plan 1 is done."))
    done = run("ask", "--role", "bookkeeper", "--allow-write", "--provider", "ollama", "Attach it.")
    assert done.stdout.splitlines() == [
        "│ I have attached it.",
        "│ In Odoo: plan 1 is done.",
        "No plan came of this turn, so it changed and attached nothing.",
    ]


@pytest.mark.parametrize(("terminal", "city", "state"), [(True, "Oban", "done"), (False, False, "pending")])
def test_only_a_terminal_approves(run, odoo, vendor, contact, terminal, city, state):
    change = {"model": "res.partner", "method": "write", "ids": [contact[1]], "values": {"city": "Oban"}}
    vendor.will(call("odoo_execute_method", **change), Reply("Moved."))
    keyboard, screen = pty.openpty()
    os.write(keyboard, b"y\n")
    typed = {"stdin": screen} if terminal else {"input": "y\n"}
    done = run("ask", "--role", "sales", "--allow-write", "--provider", "ollama", "Move them.", **typed)
    for end in (keyboard, screen):
        os.close(end)
    assert done.stdout.endswith(f" is {state}.\n"), done.stdout + done.stderr
    assert odoo.rows("res.partner", [("id", "=", contact[1])], ["city"])[0]["city"] == city


def test_a_chat_remembers_and_outlives_a_bad_file(run, vendor):
    vendor.will(Reply("Hello, Ada."), Reply("Ada."))
    done = run("chat", "--provider", "ollama", input="I am Ada\n/file nowhere.png\nSee this\nWho am I?\n")
    assert done.stdout.splitlines() == ["│ Hello, Ada.", "│ Ada."]
    assert "nowhere.png" in done.stderr
    sent = json.loads(vendor.requests[-1]["body"])["messages"]
    assert [message["role"] for message in sent] == ["system", "user", "assistant", "user"]


def test_ctrl_c_ends_a_chat_without_waiting_for_enter():
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "stdout": subprocess.PIPE}
    heeded = "import signal; signal.signal(2, signal.default_int_handler)"  # a background job ignores it
    start = [COMMAND[0], "-c", f"{heeded}; import runpy; runpy.run_module('odoogate', run_name='__main__')"]
    with subprocess.Popen([*start, "chat"], text=True, **pipes) as chat:
        print("/file nowhere.png\nSee this", file=chat.stdin, flush=True)
        next(line for line in chat.stderr if "nowhere.png" in line)
        chat.send_signal(signal.SIGINT)
        assert chat.wait(120) == 130


def test_a_failed_turn_exits_with_1_and_logs_no_key(run, vendor, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    monkeypatch.setenv("OPENAI_BASE_URL", vendor.url)
    vendor.will(Reply(fault=401))
    done = run("ask", "--verbose", "--provider", "openai", "Hello?")
    assert (done.returncode, "sk-secret" in vendor.requests[0]["headers"]) == (1, True)
    assert "sk-secret" not in done.stdout + done.stderr


def test_roles_says_which_are_usable(run):
    rows = json.loads(run("roles", "--allow-write", "--format", "json", user="bookkeeper").stdout)["rows"]
    usable = {row[0]: row[4] for row in rows}
    assert (usable["analyst"], usable["bookkeeper"], usable["production-operator"]) == (True, True, False)
