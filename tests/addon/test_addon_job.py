"""The scheduled job in a running Odoo, with a provider that is really called."""

import subprocess

import pytest
from addon_desk import KEY, Provider

from odoogate.sandbox import addon
from odoogate.sandbox.postgres import USER, Postgres

pytestmark = pytest.mark.on("19-jsonrpc")
_OTHER_WRITERS = """
env.cr.execute('''
    SELECT ARRAY(SELECT relation::regclass::text FROM pg_locks l WHERE l.pid = a.pid AND relation IS NOT NULL)
      FROM pg_stat_activity a
     WHERE datname = current_database() AND backend_type = 'client backend' AND backend_xid IS NOT NULL
       AND pid <> pg_backend_pid()
''')
import json; print(json.dumps([tables for tables, in env.cr.fetchall()]))
"""


def test_while_the_provider_thinks_the_claim_and_the_call_are_committed_and_no_row_is_held(desk, provider):
    first = desk.post("seller", "How many?")
    assert provider.thinking.wait(180)
    second = desk.post("admin", "How many?")
    assert [desk.row(*each)["state"] for each in (("seller", first), ("admin", second))] == [
        "running",
        "waiting",
    ]
    assert [call["outcome"] for call in desk.calls(first)] == ["OK"]
    (tables,) = desk.odoo.compute(
        _OTHER_WRITERS
    )  # Odoo's scheduler, which holds the row of any job that runs
    assert "ir_cron" in tables
    assert [name for name in tables if name.startswith(("odoogate", "discuss", "sale", "bus"))] == []
    provider.may_answer.set()
    for user, question in (("seller", first), ("admin", second)):
        state, answer = desk.outcome(user, question)
        assert state == "done"
        assert f"I read: count {desk.odoo.call('sale.order', 'search_count', [], user=user)}\n" in answer
        assert desk.messages(user)[-1] == answer
    assert {key for key, _ in provider.requests} == {f"Bearer {KEY}"}
    assert all("odoo_execute_method" not in str(body["tools"]) for _, body in provider.requests)


def test_a_new_address_gets_neither_the_key_nor_the_conversation(desk, provider):
    provider.may_answer.set()
    desk.ask("seller", "A first question")
    other = Provider()
    try:
        other.may_answer.set()
        desk.use("openai-compatible", url=other.url, model="m")
        assert desk.ask("seller", "A second question")[0] == "done"
    finally:
        other.close()
    assert other.requests
    assert [text for text in (KEY, "A first question") if text in str(other.requests)] == []


def test_neither_a_dump_nor_the_filestore_nor_the_log_holds_the_key(desk, provider):
    provider.may_answer.set()
    assert desk.ask("seller", "How many?")[0] == "done"
    folder = desk.odoo.sandbox.folder
    cluster = Postgres(folder.parents[1], print)
    command = [cluster._bin / "pg_dump", "-h", cluster.socket_folder, "-U", USER, desk.odoo.running.database]
    dump = subprocess.check_output(command)
    secret = (folder / "data/odoogate/master.key").read_bytes().strip()
    assert b"odoogate_assistant.key" in dump
    files = [folder / "odoo.log", *(file for file in folder.glob("data/filestore/**/*") if file.is_file())]
    for content in (dump, *(file.read_bytes() for file in files)):
        assert KEY.encode() not in content
        assert secret not in content
    assert provider.url not in files[0].read_text()


@pytest.mark.parametrize("model", ["odoogate.question", "odoogate.call"])
def test_an_administrator_who_grants_themself_every_right_still_changes_no_row(desk, odoo, model):
    question = desk.post("admin", "how many employees")
    desk.outcome("admin", question)
    row = odoo.call(model, "search", [], limit=1)
    rights = {f"perm_{name}": True for name in ("read", "write", "create", "unlink")}
    access = {"name": "All", "model_id": odoo.id_of("ir.model", model, "model"), **rights}
    granted = odoo.call("ir.model.access", "create", access)
    try:
        for method, *arguments in (
            ("write", row, {"user_id": 1}),
            ("unlink", row),
            ("create", {"user_id": 1}),
        ):
            with pytest.raises(AssertionError, match="cannot be created, changed or deleted"):
                odoo.call(model, method, *arguments, context={"odoogate_seal": True})
    finally:
        odoo.call("ir.model.access", "unlink", [granted])


def test_loading_the_addon_imports_no_agent_library_and_only_its_own_jobs_are_active(odoo):
    loaded = odoo.compute("import json, sys; print(json.dumps(list(sys.modules)))")
    assert f"odoo.addons.{addon.NAME}.gateway.turn" in loaded
    assert {"pydantic_ai", "openai", "anthropic", "httpx2", "mcp", "sqlalchemy"} & set(loaded) == set()
    assert {row["name"].split(":")[0] for row in odoo.rows("ir.cron", [], ["name"])} == {"Assistant"}
