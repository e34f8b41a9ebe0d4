import json
import subprocess

import pytest
from support.server import COMMAND

from odoogate.agents.roles import Roles
from odoogate.evals.run import grades
from odoogate.evals.script import Scripted
from odoogate.evals.task import tasks


@pytest.mark.on("19-json2")
@pytest.mark.parametrize("script", ["wrong", "right"])
async def test_each_task_passes_its_right_script_and_fails_its_wrong_one(odoo, home, script):
    graded = grades(
        odoo.running, home, tasks().values(), lambda task: Scripted(getattr(task, script)), Roles()
    )
    results = [grade async for grade in graded]
    assert len(results) >= 20
    assert [
        (each.task.name, each.fault) for each in results if (each.fault is None) != (script == "right")
    ] == []
    # A wrong script has to fail on the result, and not because it was refused.
    assert [item.text for each in results for item in each.conversation.items if item.failed] == []


@pytest.mark.odoo
def test_the_command_grades_a_provider_in_a_sandbox_of_its_own(instance):
    arguments = ["eval", "own-quotations", "--name", f"{instance}-eval", "--format", "json"]
    table = json.loads(subprocess.run([*COMMAND, *arguments], capture_output=True, check=True).stdout)
    assert table["notes"] == ["0 of 1 passed, with simulated"]
    assert "does not give" in table["rows"][0][-1]
