from dataclasses import replace

import pytest
from jobs_staff import GROUPS, HIRE

import odoogate


@pytest.fixture(scope="session")
def hired():
    return {}


@pytest.fixture
def odoo(odoo, hired):
    """The usual sandbox, with an account named after each preset."""
    if odoo.version not in hired:
        like = odoo.running.accounts["employee"]
        keys = odoo.compute(HIRE % GROUPS)
        hired[odoo.version] = {job: replace(like, login=f"job-{job}", key=key) for job, key in keys.items()}
    accounts = {**odoo.running.accounts, **hired[odoo.version]}
    return replace(odoo, running=replace(odoo.running, accounts=accounts))


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture
def working_as(odoo, warm_gates, workspace):
    """A preset's gate, as the user who has that job. It is shared between tests."""
    stack, gates, folder = warm_gates

    async def gate(job):
        key = (odoo.version, odoo.transport, "job", job)
        if key not in gates:
            options = {"policy": job, "allow_write": True, "home": folder / "jobs", "workspace": workspace}
            gates[key] = await stack.enter_async_context(odoogate.connect(**odoo.login(job), **options))
        return gates[key]

    return gate
