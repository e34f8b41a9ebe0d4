"""The store on SQLite and on PostgreSQL: migrations, one chain, and retention."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from team import rig

from odoogate.errors import GateError
from odoogate.settings import Settings
from odoogate.store import audit, chain, tables
from odoogate.store.connection import Connections
from odoogate.store.database import Database, upgrade
from odoogate.store.people import Person
from odoogate.team.team import open_team
from odoogate.tools.audit import Entry

ENTRY = Entry("seller", "demo", "http", "odoo_search_read", "sale.order", "search", (1, 2), 2, 12, "OK")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.odoo)])
def url(request, instance):
    if request.param == "sqlite":
        yield None
        return
    request.getfixturevalue("odoo19")  # whose sandbox stops the cluster at the end
    with rig.empty_postgresql(f"store_alone_{instance}") as address:
        yield address


def test_a_store_of_the_first_revision_is_migrated_and_several_writers_keep_one_chain(home, url):
    def append_ten(database):
        with closing(database):
            for _ in range(10):
                database.audit.append(ENTRY)

    with closing(Connections(home, url)) as first, first.transaction(write=True) as connection:
        upgrade(connection, "0001")
        audit.append_row(connection, ENTRY)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(append_ten, [Database(home, url) for _ in range(4)]))
    with closing(Database(home, url)) as database:
        verdict = database.audit.verify()
        assert (verdict.rows, verdict.fault) == (41, None)
        assert sum(calls for calls, _ in database.audit.per_day(audit.Filter({})).values()) == 41
        with database.connections.transaction(write=False) as connection:
            assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


@pytest.fixture
def aged(home, url, monkeypatch):
    """Five rows of 40 days ago, and two of today. Retention takes two in a round."""
    stamp = chain.stamp
    with closing(Database(home, url)) as database:
        for days in [40] * 5 + [0] * 2:
            monkeypatch.setattr(chain, "stamp", lambda now, days=days: stamp(now - timedelta(days)))
            database.audit.append(ENTRY)
        monkeypatch.setattr(audit, "_ROUND", 2)
        yield database


async def tidy(home, url, days):
    async with open_team(
        Settings(home=home, url="http://127.0.0.1:1", store_url=url, audit_days=days)
    ) as team:
        await team.tidy()


def run(database, statement):
    with database.connections.transaction(write=True) as connection:
        connection.exec_driver_sql(statement)


async def test_retention_removes_old_rows_and_the_rest_still_verifies(aged, home, url):
    for days, kept in [(0, 7), (50, 7), (30, 2), (30, 2)]:
        await tidy(home, url, days)
        assert len(rig.audit_rows(home, url, face="http")) == kept
        assert aged.audit.verify().fault is None
    assert sum(row["count"] for row in rig.audit_rows(home, url, face="retention")) == 5
    run(aged, "DELETE FROM audit WHERE id = 6")
    assert aged.audit.verify().fault == "row 6 is missing"


async def test_retention_does_not_remove_a_row_that_was_dated_back(aged, home, url):
    run(aged, "UPDATE audit SET at = '2001-01-01' WHERE id = 6")
    with pytest.raises(GateError, match="row 6 was changed"):
        await tidy(home, url, 30)
    assert aged.audit.verify().fault == "row 6 was changed"


@pytest.mark.parametrize(
    ("created", "kept"), [("2026-01-05 09:00:00", b"scan"), ("2026-07-28 10:00:00", None)]
)
def test_uploads_outlast_a_new_login_but_never_pass_to_another_user_with_that_id(home, created, kept):
    with closing(Database(home)) as database:
        database.people.keep(Person("erp", 7, "ada", "Ada", "2026-01-05 09:00:00", None), str)
        database.uploads.put("erp", 7, "scan.pdf", b"scan")
        database.people.keep(Person("erp", 7, "other", "Other", created, None), str)
        assert database.uploads.content("erp", 7, "scan.pdf") == kept


async def test_people_who_signed_in_under_other_settings_are_pointed_out(home):
    async def warning(db):
        async with open_team(Settings(home=home, url="http://127.0.0.1:1", db=db)) as team:
            return await team.strangers()

    assert await warning(None) is None
    with closing(Database(home)) as database:
        database.people.keep(Person("http://127.0.0.1:1 erp", 7, "ada", "Ada", "", None), str)
    assert await warning("erp") is None
    assert "--url http://127.0.0.1:1 --db erp" in await warning(None)
