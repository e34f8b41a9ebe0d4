"""From installing to uninstalling, in an Odoo that no other test uses. The tests run in this order."""

import os
import signal
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest
from addon_desk import KEY, Desk, Provider
from support.odoo import Odoo

from odoogate.sandbox import Sandbox, addon
from odoogate.sandbox.process import poll

_LEFT = """
import json
env.cr.execute('''
          SELECT table_name || '.' || column_name FROM information_schema.columns
           WHERE table_name || column_name LIKE '%odoogate%'
    UNION SELECT key FROM ir_config_parameter WHERE key LIKE 'odoogate%'
    UNION SELECT name FROM ir_model_data WHERE module = 'odoogate_assistant'
    UNION SELECT name FROM res_partner WHERE name = 'Assistant'
    UNION SELECT name FROM discuss_channel WHERE name = 'Assistant'
    UNION SELECT cron_name FROM ir_cron WHERE cron_name LIKE 'Assistant%'
    UNION SELECT 'an answer' FROM mail_message WHERE body LIKE '%odoogate%'
''')
print(json.dumps([name for name, in env.cr.fetchall()]))
"""


@pytest.fixture(scope="module")
def desk(instance):
    sandbox = Sandbox("19", name=f"{instance}-addon")
    yield Desk(Odoo(sandbox, sandbox.reset(), "jsonrpc"))
    sandbox.down()


@pytest.mark.odoo
def test_a_new_install_exposes_nothing_and_is_simulated(desk):
    assert desk.odoo.call("odoogate.exposure.rule", "search", []) == []
    _, answer = desk.ask("admin", "how many contacts")
    assert "Simulated provider" in answer
    assert "NOT_EXPOSED" in answer


@pytest.mark.odoo
def test_a_question_that_odoo_was_killed_over_fails_once_and_the_next_is_answered(desk):
    sandbox = desk.odoo.sandbox
    with closing(Provider()) as provider:
        desk.expose('extends = "standard"')
        desk.use("openai-compatible", url=provider.url, model="m", key=KEY)
        cut = desk.post("seller", "The interrupted question")
        assert provider.thinking.wait(180)
        os.kill(int((sandbox.folder / "odoo.pid").read_text()), signal.SIGKILL)
        assert poll(lambda: sandbox.status() is None, timeout=60)
        provider.may_answer.set()
        desk.odoo.running = sandbox.up()
        assert desk.ask("seller", "The next question")[0] == "done"
        assert sum("The interrupted question" in str(body) for _, body in provider.requests) == 2
    assert desk.row("seller", cut)["state"] == "failed"
    assert sum("I was interrupted" in message for message in desk.messages("seller")) == 1
    assert [call["outcome"] for call in desk.calls(cut)] == ["OK"]


@pytest.mark.odoo
def test_a_neutralised_database_is_simulated_and_says_that_its_job_is_off(desk):
    desk.use("openai", key=KEY)
    desk.odoo.sandbox.shell(
        "from odoo.modules.neutralize import neutralize_database\n"
        "neutralize_database(env.cr); env.registry.clear_cache('stable')"
    )
    assert desk.odoo.rows("ir.config_parameter", [("key", "like", "odoogate")], ["key"]) == []
    assert "switched off" in desk.ask("seller", "how many quotations")[1]
    desk.odoo.call(
        "ir.cron", "write", [desk.odoo.id_of("ir.cron", "Assistant: answer questions")], {"active": True}
    )
    assert "Simulated provider" in desk.ask("seller", "how many quotations")[1]


@pytest.mark.odoo
def test_uninstalling_leaves_nothing_and_discuss_works(desk):
    odoo = desk.odoo
    desk.use("openai", key=KEY)
    desk.post("seller", " ")  # refused at once: while a job runs, Odoo uninstalls nothing
    assert {"odoogate_assistant.key", "Assistant", "an answer"} <= set(odoo.compute(_LEFT))
    odoo.call("ir.module.module", "button_immediate_uninstall", [odoo.id_of("ir.module.module", addon.NAME)])
    assert odoo.compute(_LEFT) == []
    general = odoo.id_of("discuss.channel", "general")
    assert odoo.call("discuss.channel", "message_post", [general], body="Hello", message_type="comment")
    assert " ERROR " not in (odoo.sandbox.folder / "odoo.log").read_text()


@pytest.mark.slow
def test_the_module_builds_as_a_wheel_that_needs_the_agent_extra(tmp_path):
    build = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path]
    subprocess.run([*build, addon.FOLDER / addon.NAME], check=True)
    (wheel,) = tmp_path.glob("odoo_addon_odoogate_assistant-19.0.*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        described = archive.read(next(name for name in names if name.endswith("/METADATA"))).decode()
    assert "Requires-Dist: odoogate[agent]" in described
    assert {
        f"odoo/addons/{addon.NAME}/{name}" for name in ("data/neutralize.sql", "gateway/backend.py")
    } <= set(names)
